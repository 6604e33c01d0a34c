"""The peak memory of another process, from Linux's /proc."""

import re
from pathlib import Path

PAGE = 4096


class MemoryWatch:
    """Made once the process has loaded its libraries, and before it has any weights."""

    def __init__(self, pid: int) -> None:
        self.folder = Path("/proc", str(pid))
        self.at_start = self.read()["RssAnon"]

    def read(self) -> dict[str, int]:
        status = (self.folder / "status").read_text(encoding="utf-8")
        return {name: 1024 * int(size) for name, size in re.findall(r"^(\w+):\s*(\d+) kB$", status, re.MULTILINE)}

    def forget_peak(self) -> None:
        (self.folder / "clear_refs").write_text("5", encoding="utf-8")

    def peaks(self) -> dict[str, int]:
        """The growth leaves out the libraries' code, more of which is paged in as they run."""
        now = self.read()
        growth = now["VmHWM"] - now["RssFile"] - self.at_start
        return {"growth of peak memory": max(growth, PAGE), "peak memory": now["VmHWM"]}

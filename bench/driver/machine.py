"""The facts that a run keeps of where it was made."""

import hashlib
import importlib.metadata
import os
import platform
import re
import time
from contextlib import suppress
from pathlib import Path

from bench.driver.child import output_of
from bench.driver.errors import BenchError, is_installed
from bench.driver.progress import report
from bench.driver.settings import PEER_PACKAGES, ROOT, Settings


def describe_machine(settings: Settings) -> dict[str, str]:
    processor = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE)
    facts = {
        "date": time.strftime("%Y-%m-%d %H:%M"),
        "processor": processor[1] if processor else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "C++": output_of(*os.environ.get("CXX", "c++").split(), "--version").partition("\n")[0],
        "ksc": output_of(settings.ksc, "--version").strip(),
        "build": hashlib.sha256(settings.ksc.read_bytes()).hexdigest()[:8],
    }
    with suppress(BenchError, OSError):
        facts["commit"] = output_of("git", "-C", ROOT, "describe", "--always", "--dirty").strip()
    facts["Python"] = platform.python_version()
    for package, name in PEER_PACKAGES.items():
        if is_installed(package):
            facts[name] = importlib.metadata.version(package)
        elif not settings.contenders or any(name.startswith(package) for name in settings.contenders):
            report(f"{name} is left out, as this Python lacks it: run `scripts/bench install`")
    return facts

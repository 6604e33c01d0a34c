"""Times `ksc lsp` on a long file, from sending an edit to having its answer, beside `ksc check` on the same text."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parents[2]
MODELS = ["gmm", "lstm", "ba"]
FILE = {"uri": (ROOT / "bench/gradbench/evals/long.ks").as_uri()}


def long_program(lines: int) -> str:
    """Copies of GradBench's programs, each with names of its own."""
    folder = ROOT / "bench/gradbench/evals"
    text = "".join(path.read_text() for path in sorted((folder / "lib").glob("*.ks")))
    for copy in count():
        if text.count("\n") >= lines:
            break
        model = (folder / f"{MODELS[copy % len(MODELS)]}.ks").read_text()
        names = "|".join(re.findall(r"^\(def(?:type)? (\w+)", model, re.MULTILINE))
        text += re.sub(rf"\b({names})\b", rf"\g<1>_{copy}", model)
    return re.sub(r"(?m)^\(import .*\n", "\n", text)


class Client:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies, self.numbers = requests, replies, count()

    def send(self, method: str, params: Any, **fields: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def messages(self) -> Iterator[Any]:
        while header := self.replies.readline():
            self.replies.readline()
            yield json.loads(self.replies.read(int(header.split()[1])))

    def ask(self, method: str, params: Any) -> Any:
        number = next(self.numbers)
        self.send(method, params, id=number)
        return next(message["result"] for message in self.messages() if message.get("id") == number)

    def edit(self, text: str) -> int:
        version = next(self.numbers)
        changes = [{"text": text}]
        self.send("textDocument/didChange", {"textDocument": FILE | {"version": version}, "contentChanges": changes})
        return version

    def errors(self, text: str) -> Any:
        version = self.edit(text)
        notices = (message.get("params", {}) for message in self.messages())
        return next(notice["diagnostics"] for notice in notices if notice.get("version") == version)

    def ask_after_edit(self, method: str, before: str, after: str) -> Any:
        self.edit(before + after)
        position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
        return self.ask(f"textDocument/{method}", {"textDocument": FILE, "position": position})


def report(name: str, turns: int, action: Callable[[], Any]) -> None:
    """The action gives something true if its answer is right."""
    times = []
    for _ in range(turns):
        start = time.perf_counter()
        if not action():
            raise SystemExit(f"wrong answer: {name}")
        times.append(1e3 * (time.perf_counter() - start))
    print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ksc", default=ROOT / "build/bin/ksc")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    text = long_program(options.lines)
    middle = text.index("(index ", len(text) // 2)
    before, after = text[:middle] + "(ind", text[middle:]

    with (
        subprocess.Popen([options.ksc, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        tempfile.NamedTemporaryFile("w", suffix=".ks") as saved,
    ):
        assert server.stdin and server.stdout
        saved.write(text)
        saved.flush()
        client = Client(server.stdin, server.stdout)
        client.ask("initialize", {"capabilities": {}})
        client.send("textDocument/didOpen", {"textDocument": FILE | {"version": -1, "text": text}})
        cases: dict[str, Callable[[], Any]] = {
            "Errors, of which there are none": lambda: not client.errors(text),
            "Errors, with a bracket open": lambda: client.errors(before + " " + after),
            "Hover": lambda: client.ask_after_edit("hover", before, after.removeprefix("(ind")),
            "Completion": lambda: client.ask_after_edit("completion", before, " " + after),
            "Formatting": lambda: client.ask_after_edit("formatting", text, " "),
            "`ksc check`": lambda: subprocess.call([options.ksc, "check", saved.name]) == 0,
        }
        print(f"{len(text.splitlines())} lines, {len(text)} bytes\n")
        print("| After an edit | Median, ms | Worst |\n|---|--:|--:|")
        for name, action in cases.items():
            report(name, options.turns, action)
        client.ask("shutdown", None)
        client.send("exit", None)


if __name__ == "__main__":
    main()

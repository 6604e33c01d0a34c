"""As much of a client of the Language Server Protocol as it takes to edit one file and ask about it."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any

from bench.driver.errors import BenchError


class Client:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], file: Path) -> None:
        self.requests, self.replies, self.numbers = requests, replies, count()
        self.file = {"uri": file.as_uri()}
        self.ask("initialize", {"capabilities": {}})
        self.send("textDocument/didOpen", {"textDocument": self.file | {"version": -1, "text": ""}})

    def close(self) -> None:
        self.ask("shutdown", None)
        self.send("exit", None)

    def send(self, method: str, params: Any, **fields: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def messages(self) -> Iterator[Any]:
        while header := self.replies.readline():
            self.replies.readline()
            yield json.loads(self.replies.read(int(header.split()[1])))
        raise BenchError("the language server ended without an answer")

    def ask(self, method: str, params: Any) -> Any:
        number = next(self.numbers)
        self.send(method, params, id=number)
        return next(message["result"] for message in self.messages() if message.get("id") == number)

    def edit(self, text: str) -> int:
        version = next(self.numbers)
        changes = [{"text": text}]
        self.send(
            "textDocument/didChange", {"textDocument": self.file | {"version": version}, "contentChanges": changes}
        )
        return version

    def errors(self, text: str) -> Any:
        version = self.edit(text)
        notices = (message.get("params", {}) for message in self.messages())
        return next(notice["diagnostics"] for notice in notices if notice.get("version") == version)

    def ask_after_edit(self, method: str, before: str, after: str) -> Any:
        self.edit(before + after)
        position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
        return self.ask(f"textDocument/{method}", {"textDocument": self.file, "position": position})

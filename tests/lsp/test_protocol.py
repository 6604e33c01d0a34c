"""What no well-behaved client sends, and orders of messages that one cannot be made to keep."""

import json
import re
import subprocess

from editor import KSC

FILE = {"uri": "untitled:a"}
START = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
END = [{"id": "end", "method": "shutdown"}, {"method": "exit"}]


def converse(messages, status=0):
    """Gives the error's code, or else the result, for each request's id. The server has all the messages at once."""
    bodies = [message if isinstance(message, bytes) else json.dumps(message).encode() for message in messages]
    sent = b"".join(b"Content-Type: x\r\ncontent-length:%d\r\n\r\n%s" % (len(body), body) for body in bodies)
    finished = subprocess.run([KSC, "lsp", "--stdio"], input=sent, capture_output=True, check=False)
    assert finished.returncode == status, finished.stderr
    replies = [json.loads(body) for body in re.split(rb"Content-Length: \d+\r\n\r\n", finished.stdout)[1:]]
    return {reply["id"]: reply.get("error", {}).get("code") or reply["result"] for reply in replies if "id" in reply}


def opening(text):
    return {"method": "textDocument/didOpen", "params": {"textDocument": FILE | {"version": 1, "text": text}}}


def asking(number, method, **params):
    return {"id": number, "method": f"textDocument/{method}", "params": {"textDocument": FILE, **params}}


def test_faulty_messages_are_refused_and_the_server_goes_on():
    far = {"line": 99, "character": 99}
    replies = converse(
        [
            asking(1, "hover", position=far),
            *START,
            b"{",
            asking(2, "hover", position=far),
            opening(7),
            opening("\0(def"),
            asking(3, "hover"),
            asking(4, "rename"),
            {"id": 5},
            asking(6, "hover", position={"line": -1, "character": -1}),
            *END,
        ]
    )
    del replies[0]
    assert replies == {None: -32700, 1: -32002, 2: None, 3: -32602, 4: -32601, 5: -32600, 6: None, "end": None}


def test_an_edit_or_a_cancellation_ends_the_wait_for_remarks():
    text = "(def f Float (v : Vec Float) (sum v))"
    span = {"start": {"line": 0}, "end": {"line": 1}}
    first, second = (asking(number, "inlayHint", range=span) for number in (1, 2))
    cancel = {"method": "$/cancelRequest", "params": {"id": 2}}
    replies = converse([*START, opening(text), first, opening(text + " "), second, cancel, *END])
    assert (replies[1], replies[2]) == (-32801, -32800)


def test_an_exit_with_no_shutdown_is_a_failure():
    assert list(converse([*START, {"method": "exit"}], status=1)) == [0]
    assert list(converse(START, status=1)) == [0]


def test_input_that_is_no_message():
    finished = subprocess.run([KSC, "lsp"], input=b"hello\r\n\r\n", capture_output=True, check=False)
    assert (finished.returncode, b"is for an editor to start" in finished.stderr) == (1, True)

"""Errors as one types."""

import os
import subprocess

import pytest
from editor import KSC, ROOT, text_in
from lsprotocol import types as lsp


def summary(errors):
    return [(error.range.start.line, error.message.partition("\n")[0]) for error in errors]


async def test_errors_come_and_go(editor):
    text = "(def f Float (x : Float) (sqr x))\n(def g Float () 1)"
    first, second = await editor.errors(text)
    assert (text_in(text, first.range), first.severity) == ("sqr", lsp.DiagnosticSeverity.Error)
    assert "help: did you mean `sqrt`?" in first.message
    assert text_in(text, second.related_information[0].location.range) == "Float"
    assert await editor.errors("(def f Float (x : Float) (sqrt x))") == []


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ("(def f Float (x : Float) (add x", "this `(` is never closed"),
        ("(def f Float (x : Float) (add x x)))", "this `)` closes nothing"),
        ("(def f Float (x : Float) (add x x])", "expected `)`, but found `]`"),
        ('(def f Float (x : Float) (print "a))', "this string is never closed"),
        ("(def f Float (x : Float) {x})", "unexpected character `{`"),
        ("(def f Float (x : Fl", "this `(` is never closed"),
        ("(def f Float (x : Float))", "`def` takes 4 items, but this one has 3"),
    ],
)
async def test_a_file_that_does_not_parse_is_still_checked(editor, broken, message):
    errors = await editor.errors(
        f"(def e Bool () 1)\n{broken}\n(deftype T Float)\n(def g T () (f 1.0))\n(def h T () y)"
    )
    assert summary(errors) == [
        (0, "`e` must return Bool, but this is Integer"),
        (1, message),
        (4, "unknown variable `y`"),
    ]


@pytest.mark.parametrize(("start", "fault"), [("\ufeff", "oops"), (";\0\n", "oops"), ("\0", "\0")])
async def test_the_text_is_not_decoded_again(editor, start, fault):
    text = start + "(def f Float () oops)"
    assert text_in(text, (await editor.errors(text))[0].range) == fault


async def test_the_errors_are_those_of_the_command_line(editor):
    for path in sorted((ROOT / "tests/conformance/errors").glob("*.ks")) + sorted(
        (ROOT / "examples/models").glob("*.ks")
    ):
        printed = subprocess.run([KSC, "check", path], capture_output=True, text=True, check=False).stderr
        errors = await editor.errors(path.read_text(), path.as_uri())
        assert len(errors) == printed.count(": error: ")
        for error, (line, message) in zip(errors, summary(errors)):
            assert f":{line + 1}:{error.range.start.character + 1}: error: {message}" in printed


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
async def test_places_count_units_of_utf_16(editor, ending):
    text = f'; é{ending}(def 𝑓 Integer () (print "😀é" oops))'
    (error,) = await editor.errors(text)
    assert text_in(text, error.range) == "oops"


async def test_an_import_is_read_from_the_editor_while_it_is_open(editor):
    (editor.folder / "lib.ks").write_text("(def one Float () 1.0)")
    assert await editor.errors('(import "lib.ks")\n(def f Float () (one))') == []
    editor.show("(def one Integer () 1)", "lib.ks")
    assert summary(await editor.next_errors()) == [(1, "`f` must return Float, but this is Integer")]
    editor.client.text_document_did_close(
        lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(editor.uri("lib.ks")))
    )
    assert await editor.next_errors() == []


async def test_an_error_in_an_import_stands_at_the_import(editor):
    (editor.folder / "lib.ks").write_text("(def one Float () 1.0)")
    assert await editor.errors('(import "nn.ks")\n(import "lib.ks")') == []
    (editor.folder / "lib.ks").write_text("\n\n(def one Float () one)")
    change = lsp.FileEvent(editor.uri("lib.ks"), lsp.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams([change]))
    (error,) = await editor.next_errors()
    assert summary([error]) == [(1, "in `lib.ks`: unknown variable `one`")]
    place = error.related_information[0].location
    assert (place.uri, place.range.start.line) == (editor.uri("lib.ks"), 2)


async def test_an_import_that_cannot_be_read(editor):
    os.mkfifo(editor.folder / "pipe.ks")
    missing, pipe, unknown = await editor.errors('(import "li")\n(import "pipe.ks")\n(def f Float () x)')
    assert "cannot read" in missing.message
    assert "not a plain file" in pipe.message
    assert "unknown variable" in unknown.message


async def test_a_buffer_with_no_file(editor):
    assert summary(await editor.errors("(def f Float () x)", "untitled:Untitled-1")) == [(0, "unknown variable `x`")]

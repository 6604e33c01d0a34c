"""Hover, definitions, completion, formatting, the outline and remarks."""

from pathlib import Path
from urllib.parse import unquote

import pytest
from editor import text_in
from lsprotocol import types as lsp

LIBRARY = """\
; A point mass.
(deftype Body (Record (mass : Float) (at : Vec Float)))
(deftype Ship (Record (mass : Integer)))
; Doubles a Float.
(def twice Float (x : Float) (+ x x))
(def twice Integer (n : Integer) (+ n n))
(def [rev twice] Float ((x : Float) (d : Float)) (+ d d))
"""
HEAD = LIBRARY + "(def f Float ((v : Vec Float) (b : Body))\n  "  # The body is on line 8.


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("(sum ‸v))", "v : (Vec Float)"),
        ("(let (unu‸sed (size v)) 1.0))", "unused : Integer"),
        ("(let ((m a‸t) b) m))", "at : (Vec Float)"),
        ("(sumbuild 3 (lam ‸i 1.0)))", "i : Integer"),
        ("(let (v 1.0) v‸))", "v : Float"),
        ("(sum ‸(map (lam x (> x 0.0)) v)))", "(Vec Bool)"),
        ("(i‸f true 1.0 2.0))", "Float"),
        ("(tw‸ice 1.0))", "twice : Float -> Float\n(def twice Float (x : Float) ...)\nDoubles a Float."),
        ("(ind‸ex 0 v))", "index : Integer, (Vec Float) -> Float\nindex takes Ix, (Ten T)"),
        ("(let (n (size v)) (add oops (to_float ‸n", "n : Integer"),
        ("(let ((n (size v)\n        (k (> n 0)))\n    (if ‸k 1.0 2.0)))", "k : Bool"),
        ("(if ‸b))", "b : Body"),
        ("oo‸ps)", None),
        ("1.0) ; tw‸ice", None),
    ],
)
async def test_hover(editor, body, shown):
    assert await editor.hover(HEAD + body) == shown


async def test_hover_in_a_generic_function(editor):
    generic = "(def same 'a (x : 'a) ‸x)\n"
    assert await editor.hover(generic) == "x : 'a"
    shown = await editor.hover(generic + "(def f Float () (if (same true) (same 1.0) 0.0))")
    assert set(shown.removeprefix("x : ").split(" or ")) == {"Bool", "Float"}


async def test_a_header_ends_with_the_parameters(editor):
    text = "(def g Float (x : Float) #| a) |#\n  ; As (sin x).\n  x)\n(def f Float () (‸g 1.0))"
    assert await editor.hover(text) == "g : Float -> Float\n(def g Float (x : Float) ...)"


async def test_hover_on_a_type(editor):
    assert (await editor.hover(LIBRARY + "(edef g Float Bo‸dy)")).endswith("(at : Vec Float)))\nA point mass.")


@pytest.mark.parametrize(
    ("body", "places"),
    [
        ("(sum ‸v))", [(7, 15)]),
        ("(let (v (sum ‸v)) v))", [(7, 15)]),
        ("(let (v (sum v)) ‸v))", [(8, 8)]),
        ("(let ((a 1.0) (a 2.0) (c ‸a) (a 3.0)) c))", [(8, 17)]),
        ("(fold (lam (s x) ‸x) 0.0 v))", [(8, 16)]),
        ("(tw‸ice 1.0))", [(4, 5)]),
        ("(to_float (tw‸ice 1)))", [(5, 5)]),
        ("(tw‸ice ", [(4, 5), (5, 5)]),
        ("([r‸ev twice] 1.0 1.0))", [(6, 5)]),
        ("([grad tw‸ice] 1.0))", [(4, 5)]),
        ("(.ma‸ss b))", [(1, 23)]),
        ("(.mass (Bo‸dy 1.0 v)))", [(1, 9)]),
        ("(.mass ($dummy Bo‸dy)))", [(1, 9)]),
        ("(si‸ze v))", []),
    ],
)
async def test_definition(editor, body, places):
    found = await editor.definitions(HEAD + body)
    assert [(place.range.start.line, place.range.start.character) for place in found] == places
    assert all(place.uri == editor.uri("a.ks") for place in found)


async def test_definition_in_an_import(editor):
    (editor.folder / "lib.ks").write_text(LIBRARY)
    for text, line in [('(import "./lib.ks") (def f Float () (tw‸ice 1.0))', 4), ('(import "li‸b.ks")', 0)]:
        (place,) = await editor.definitions(text)
        assert (place.uri, place.range.start.line) == (editor.uri("lib.ks"), line)


async def test_definition_in_the_prelude_opens_a_copy_that_is_served_too(editor):
    (place,) = await editor.definitions('(import "nn.ks") (def f Float () (ge‸lu 1.0))')
    text = Path(unquote(place.uri.removeprefix("file://"))).read_text()
    assert text_in(text, place.range) == "gelu"
    assert await editor.errors(text, place.uri) == []
    assert await editor.hover(text.replace("(abs x)", "(abs ‸x)", 1), place.uri) == "x : Float"


@pytest.mark.parametrize(
    ("body", "offered", "withheld"),
    [
        ("(‸", "twice f Body .mass build logsumexp let +", "v Float $tally linear"),
        ("(let ((a 1.0) (c ‸) (d 2.0)) a))", "a v b true", "c d twice"),
        ("(let (a 1.0) ‸))", "a v", "x"),
        ("(sum (build 3 (lam i (add ‸", "i v", "n"),
        ("(add (let (a 1.0) a) ‸))", "v", "a"),
        ("(lam (x : ‸", "Float Vec Body", "twice v Indices"),
        ("([‸", "rev grad twice", "v"),
        ("1.0)\n(‸", "def deftype import", "twice"),
        ("1.0)\n(def g ‸", "Float Body", "twice"),
    ],
)
async def test_completion(editor, body, offered, withheld):
    names = set(await editor.completions(HEAD + body))
    assert set(offered.split()) - names == set()
    assert set(withheld.split()) & names == set()


@pytest.mark.parametrize("body", ["(add ; ‸", '(print "a‸"', '(print "‸', "(add #| ‸ |#", "(add 1.‸", "(let (‸"])
async def test_no_completion(editor, body):
    assert await editor.completions(HEAD + body) == {}


async def test_a_completion_replaces_the_whole_name_so_far(editor):
    text = HEAD + "(.ma‸"
    items = await editor.completions(text)
    assert text_in(text, items[".mass"].text_edit.range) == ".ma"
    assert (items["twice"].detail, items["twice"].documentation) == (
        "(def twice Float (x : Float) ...)",
        "Doubles a Float.",
    )


async def test_formatting(editor):
    (edit,) = await editor.formatting("(def  f Float ()\r\n1.0) ; é")
    assert edit.new_text == "(def f Float ()\r\n  1.0) ; é\r\n"
    assert edit.range == lsp.Range(lsp.Position(0, 0), lsp.Position(2, 0))
    assert not await editor.formatting(edit.new_text)
    assert await editor.formatting("(def  f Float ()") is None


async def test_formatting_keeps_a_byte_order_mark(editor):
    (edit,) = await editor.formatting("\ufeff(def  f Float () 1.0)\n")
    assert (edit.new_text, edit.range.end) == ("\ufeff(def f Float () 1.0)\n", lsp.Position(1, 0))
    assert not await editor.formatting(edit.new_text)


async def test_the_outline(editor):
    names = [symbol.name for symbol in await editor.symbols(HEAD)]
    assert names == ["Body", "Ship", "twice", "twice", "[rev twice]", "f"]


async def test_remarks_stand_at_the_ends_of_their_lines(editor):
    lines = [
        "(def squares (Vec Float) (v : Vec Float) (map (lam x (* x x)) v))",
        "(def smooth Float (v : Vec Float)",
        "  (fold (lam (s x) (sin (+ s x))) 0.0 v))",
    ]
    parallel, serial = await editor.hints("\n".join(lines))
    assert parallel.position == lsp.Position(0, len(lines[0]))
    assert parallel.label.startswith("vectorised")
    assert (serial.position.line, serial.tooltip) == (2, "column 3: not vectorised: each step needs the one before")

    with_gdef = "\n".join([*lines, "(gdef rev [squares (Vec Float)])"])
    (parallel,) = await editor.hints(with_gdef, lsp.Range(lsp.Position(0, 0), lsp.Position(1, 0)))
    assert "reverse pass: vectorised" in parallel.label
    assert not await editor.hints(with_gdef + "(")

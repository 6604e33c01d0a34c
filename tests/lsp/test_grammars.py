"""The editors' grammars know the compiler's words, and take a name whole."""

import json
import re

from editor import ROOT
from lsprotocol import types as lsp

TEXTMATE = ROOT / "editors/vscode/syntaxes/knossos.tmLanguage.json"
VIM = ROOT / "editors/neovim/syntax/knossos.vim"


def scopes(line):
    """For the rules that are one pattern. As in TextMate, the earliest match wins, and then the first rule."""
    rules = [rule for rule in json.loads(TEXTMATE.read_text())["patterns"] if "match" in rule]
    pattern = "|".join(f"(?P<rule{number}>{rule['match']})" for number, rule in enumerate(rules))
    found = {match[0]: rules[int(match.lastgroup[4:])].get("name") for match in re.finditer(pattern, line)}
    return {token: scope.removesuffix(".knossos") for token, scope in found.items() if scope}


def test_a_name_is_taken_whole():
    assert scopes("(if (iffy x2 -1.5e3 a-1 Vec_init Vec) ([rev f] fwd 'a x') true) ; (let") == {
        "if": "keyword.control",
        "-1.5e3": "constant.numeric",
        "Vec": "support.type",
        "rev": "storage.modifier",
        "'a": "support.type",
        "true": "constant.language",
        "; (let": "comment.line.semicolon",
    }


async def test_each_word_of_the_language_is_in_both(editor):
    words = set()
    for text in ("(‸", "(def f ‸", "(def f Float () (‸", "(def f Float () ([‸", "(def f Float () ‸"):
        items = (await editor.completions(text)).values()
        words |= {item.label for item in items if item.kind != lsp.CompletionItemKind.Function}
    assert {"deftype", "Tensor", "lam", "grad", "true"} <= words
    for grammar in (TEXTMATE, VIM):
        assert words - set(re.findall(r"[\w$]+", grammar.read_text())) == set()

"""An editor's part in a test. In a text, `‸` marks the cursor."""

import asyncio
import itertools
import os
import re
from pathlib import Path

from lsprotocol import types as lsp

ROOT = Path(__file__).resolve().parents[2]
KSC = str(Path(os.environ.get("KSC", ROOT / "build/bin/ksc")).resolve())
PUBLISH = lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
EVERYWHERE = lsp.Range(lsp.Position(0, 0), lsp.Position(10**6, 0))


def lines_of(text):
    return re.split("\r\n|\r|\n", text)


def position_after(text):
    lines = lines_of(text)
    return lsp.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


def text_in(text, span):
    """That of a range within one line."""
    units = lines_of(text)[span.start.line].encode("utf-16-le")
    return units[2 * span.start.character : 2 * span.end.character].decode("utf-16-le")


class Editor:
    def __init__(self, client, folder):
        self.client = client
        self.folder = folder
        self.texts = {}
        self.versions = itertools.count()

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def show(self, text, name="a.ks"):
        """Opens or changes the file, and gives the file and the cursor for a request."""
        uri, version, whole = self.uri(name), next(self.versions), text.replace("‸", "")
        if uri not in self.texts:
            item = lsp.TextDocumentItem(uri, "knossos", version, whole)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        elif self.texts[uri] != whole:
            changes = [lsp.TextDocumentContentChangeWholeDocument(whole)]
            document = lsp.VersionedTextDocumentIdentifier(version=version, uri=uri)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, changes))
        self.texts[uri] = whole
        self.client.diagnostics.pop(uri, None)
        return lsp.TextDocumentIdentifier(uri), position_after(text.partition("‸")[0])

    async def next_errors(self, name="a.ks"):
        while self.uri(name) not in self.client.diagnostics:
            await asyncio.wait_for(self.client.wait_for_notification(PUBLISH), 60)
        return list(self.client.diagnostics.pop(self.uri(name)))

    async def errors(self, text, name="a.ks"):
        """Needs: the errors of every earlier text have come, and this one is new."""
        self.show(text, name)
        return await self.next_errors(name)

    async def hover(self, text, name="a.ks"):
        found = await self.client.text_document_hover_async(lsp.HoverParams(*self.show(text, name)))
        return found and re.sub(r"```\w*\n", "", found.contents.value).strip()

    async def definitions(self, text):
        return list(await self.client.text_document_definition_async(lsp.DefinitionParams(*self.show(text))))

    async def completions(self, text):
        items = await self.client.text_document_completion_async(lsp.CompletionParams(*self.show(text)))
        return {item.label: item for item in items}

    async def formatting(self, text):
        params = lsp.DocumentFormattingParams(self.show(text)[0], lsp.FormattingOptions(4, True))
        return await self.client.text_document_formatting_async(params)

    async def symbols(self, text):
        return await self.client.text_document_document_symbol_async(lsp.DocumentSymbolParams(self.show(text)[0]))

    async def hints(self, text, span=EVERYWHERE):
        return await self.client.text_document_inlay_hint_async(lsp.InlayHintParams(self.show(text)[0], span))

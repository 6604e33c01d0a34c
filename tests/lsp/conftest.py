import pytest
import pytest_lsp
from editor import KSC, Editor
from lsprotocol import types as lsp


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[KSC, "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(lsp.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()
    assert [logged.message for logged in lsp_client.log_messages] == []


@pytest.fixture
def editor(client, tmp_path):
    folder = tmp_path / "it's é 100%"
    folder.mkdir()
    return Editor(client, folder)

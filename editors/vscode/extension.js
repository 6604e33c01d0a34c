const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("knossos").get("ksc"), args: ["lsp"] };
  client = new LanguageClient("knossos", "Knossos", server, {
    documentSelector: [{ language: "knossos" }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.ks") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();

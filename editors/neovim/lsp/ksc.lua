return { cmd = { "ksc", "lsp" }, filetypes = { "knossos" }, root_markers = { ".git" } }

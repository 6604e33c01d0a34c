autocmd BufNewFile,BufRead *.ks set filetype=knossos

setlocal commentstring=;\ %s comments=:; expandtab shiftwidth=2
setlocal lisp lispwords=def,rule,deftype,let,lam,assert

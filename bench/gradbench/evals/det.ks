; A determinant by expansion by minors, which takes factorial time on purpose.

(def without (Vec Integer) ((position : Integer) (v : Vec Integer))
  (build (sub (size v) 1) (lam (i : Integer)
    (index (if (lt i position) i (add i 1)) v))))

; The determinant of the given columns of a, from `row` down.
(def minor Float ((a : Tensor 2 Float) (row : Integer) (columns : Vec Integer))
  (if (eq (size columns) 1)
      (index (tuple row (index 0 columns)) a)
      (sumbuild (size columns) (lam (j : Integer)
        (let (term (mul (index (tuple row (index j columns)) a)
                        (minor a (add row 1) (without j columns))))
          (if (eq (mod j 2) 0) term (neg term)))))))

(def primal Float (a : Tensor 2 Float)
  (minor a 0 (range (get$2$2 (size a)))))

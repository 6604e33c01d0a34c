; A transpose inside an element-wise loop.

(deftype Matrix (Tensor 2 Float))

(def plain Matrix ((a : Matrix) (b : Matrix))
  (ts_add a (transpose b)))

; The same sums in blocks of 16 by 16, which also stay as blocks in the result.
(def blocked (Tensor 4 Float) ((a : Matrix) (b : Matrix))
  (let ((n m) (size a))
    (build (tuple (div n 16) (div m 16) 16 16) (lam (at : Tuple Integer Integer Integer Integer)
      (let (((p q r s) at)
            (i (add (mul p 16) r))
            (j (add (mul q 16) s)))
        (add (index (tuple i j) a) (index (tuple j i) b)))))))

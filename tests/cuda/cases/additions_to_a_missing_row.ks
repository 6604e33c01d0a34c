; Every iteration would add to one row, which does not exist. None of them adds anything.
(def masked Float ((m : Tensor 2 Float) (row : Integer) (flags : Vec Bool))
  (sumbuild (size flags) (lam (k : Integer)
    (if (index k flags) (index (tuple row (mod k 2)) m) 0.0))))

; The flat loop becomes a nest, and an empty loop over what is left of a last row.
(def flat (Vec Float) ((m : Tensor 2 Float) (repeats : Integer))
  (build (mul (get$1$2 (size m)) repeats) (lam (k : Integer)
    (sumbuild 2 (lam (j : Integer) (index (tuple (div k repeats) j) m))))))

(def main Integer ()
  (let ((n (if (lt ($ranhashdoub 1) 2.0) 2 3))
        (m (build (tuple n n) (lam (at : Tuple Integer Integer) 1.0)))
        (slopes (get$1$2 ([rev flat] (tuple m n) (constVec (mul n n) 1.0)))))
    (print (index (tuple 1 1) slopes) " "
           (index (tuple 0 0) (get$1$3 ([rev masked] (tuple m (mul n 1000) (constVec 100 (lt n 0))) 1.0))) "\n")))

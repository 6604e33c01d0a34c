; The reverse hoists this product out of the loop that repeats it, into a branch on whether that loop runs at all.
(def grams (Vec (Vec (Vec Float))) ((a : Tensor 2 Float) (repeats : Integer))
  (let (n (get$2$2 (size a)))
    (build repeats (lam (r : Integer)
      (build n (lam (i : Integer)
        (build n (lam (j : Integer)
          (sumbuild 9 (lam (k : Integer) (mul (index (tuple k j) a) (index (tuple (mod k 9) i) a))))))))))))

(def main Integer ()
  (let ((n (if (lt ($ranhashdoub 1) 2.0) 2 3))
        (a (build (tuple 9 n) (lam (at : Tuple Integer Integer) (to_float (add (get$1$2 at) (get$2$2 at))))))
        (slopes (get$1$2 ([rev grams] (tuple a n) (constVec n (constVec n (constVec n 1.0)))))))
    (print (index (tuple 3 1) slopes) "\n")))

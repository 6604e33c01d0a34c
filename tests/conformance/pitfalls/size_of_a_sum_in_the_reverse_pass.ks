; flags: --optimize after-ad
; A sum of tensors takes its size from its first term. A reverse pass that needs only that size must still find it.
(def scaled Float ((m : Integer) (x : Float))
  (sumbuild 2 (lam (k : Integer)
    (mul (mul x x) (to_float (size (sum (constVec (tuple 4 m) (constVec 3 0.5)))))))))
(def picked Float ((m : Integer) (x : Float))
  (mul x (index 1 (sum (constVec (tuple 4 m) (constVec 3 0.5))))))
(def main Integer ()
  (print (get$2$2 ([grad scaled] 2 2.0)) "\n"
         (get$2$2 ([rev [rev picked]] (tuple (tuple 2 0.5) 1.0) (tuple (tuple) 1.0))) "\n"))

; jacobian.ks
; Element i is a[i] * b[i] + the square of the next element of a.
(def mix (Vec Float) ((a : Vec Float) (b : Vec Float))
  (build (size a) (lam i
    (let (next (index (mod (+ i 1) (size a)) a))
      (+ (* (index i a) (index i b)) (* next next))))))

; Row i is the reverse derivative for a result tangent of 1 at i and 0 elsewhere.
(def jacobian_by_a (Vec (Vec Float)) ((a : Vec Float) (b : Vec Float))
  (build (size a) (lam i (get$1$2 ([rev mix] (tuple a b) (deltaVec (size a) i 1.0))))))

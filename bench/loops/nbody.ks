; The softened potential energy of bodies with these positions and masses, spelled three ways.

(deftype Rows (Vec (Vec Float)))

(def tensor Float ((positions : Tensor 2 Float) (masses : Vec Float))
  (neg (sumbuild (size masses) (lam (i : Integer)
    (sumbuild i (lam (j : Integer)
      (let ((dx (sub (index (tuple i 0) positions) (index (tuple j 0) positions)))
            (dy (sub (index (tuple i 1) positions) (index (tuple j 1) positions)))
            (dz (sub (index (tuple i 2) positions) (index (tuple j 2) positions))))
        (div (mul (index i masses) (index j masses))
             (sqrt (add (add (add (mul dx dx) (mul dy dy)) (mul dz dz)) 0.01))))))))))

(def nested Float ((positions : Rows) (masses : Vec Float))
  (neg (sumbuild (size masses) (lam (i : Integer)
    (sumbuild i (lam (j : Integer)
      (let (squared (sumbuild (size (index i positions)) (lam (k : Integer)
             (let (d (sub (index k (index i positions)) (index k (index j positions))))
               (mul d d)))))
        (div (mul (index i masses) (index j masses)) (sqrt (add squared 0.01))))))))))

(def distance Float ((a : Vec Float) (b : Vec Float))
  (let (difference (sub a b))
    (sqrt (add (dot difference difference) 0.01))))

(def potential Float ((i : Integer) (j : Integer) (positions : Rows) (masses : Vec Float))
  (div (mul (index i masses) (index j masses)) (distance (index i positions) (index j positions))))

(def helpers Float ((positions : Rows) (masses : Vec Float))
  (neg (sum (build (size masses) (lam (i : Integer)
    (sum (build i (lam (j : Integer) (potential i j positions masses)))))))))

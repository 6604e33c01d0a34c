; Nests that find their axes by `div` and `mod` of one index, and the same with a loop for each axis.

(deftype Matrix (Tensor 2 Float))

(def $element Float ((i : Integer) (j : Integer) (a : Matrix) (b : Matrix))
  (sumbuild (get$2$2 (size a)) (lam (k : Integer) (mul (index (tuple i k) a) (index (tuple k j) b)))))

(def product (Vec Float) ((a : Matrix) (b : Matrix))
  (let (m (get$2$2 (size b)))
    (build (mul (get$1$2 (size a)) m) (lam (k : Integer) ($element (div k m) (mod k m) a b)))))

(def nested_product Matrix ((a : Matrix) (b : Matrix))
  (build (tuple (get$1$2 (size a)) (get$2$2 (size b))) (lam (at : Tuple Integer Integer)
    (let ((i j) at) ($element i j a b)))))

(def weighted_sum Float ((t : Tensor 3 Float) (w : Vec Float))
  (let ((n m p) (size t))
    (sumbuild (mul n (mul m p)) (lam (k : Integer)
      (let (j (mod (div k p) m))
        (mul (index j w) (pow (index (tuple (div k (mul m p)) j (mod k p)) t) 2)))))))

(def nested_weighted_sum Float ((t : Tensor 3 Float) (w : Vec Float))
  (sumbuild (size t) (lam (at : Tuple Integer Integer Integer)
    (mul (index (get$2$3 at) w) (pow (index at t) 2)))))

; The grid u is flat, with a column for each element of c.
(def $point Float ((i : Integer) (j : Integer) (u : Vec Float) (c : Vec Float))
  (let ((m (size c))
        (k (add (mul i m) j)))
    (if (or (or (eq i 0) (eq j 0)) (or (eq i (sub (div (size u) m) 1)) (eq j (sub m 1))))
        0.0
        (mul (index j c) (add (add (index (sub k 1) u) (index (add k 1) u))
                              (add (index (sub k m) u) (index (add k m) u)))))))

(def stencil (Vec Float) ((u : Vec Float) (c : Vec Float))
  (let (m (size c))
    (build (mul (div (size u) m) m) (lam (k : Integer) ($point (div k m) (mod k m) u c)))))

(def nested_stencil Matrix ((u : Vec Float) (c : Vec Float))
  (build (tuple (div (size u) (size c)) (size c)) (lam (at : Tuple Integer Integer)
    (let ((i j) at) ($point i j u c)))))

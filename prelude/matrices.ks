; Matrices. Products are plain loop nests: the optimiser treats them like any that a user writes.

(deftype Matrix (Tensor 2 Float))
(deftype Matrices (Tuple Matrix Matrix))
(deftype Spectrum (Tuple Vector Matrix))

(def mul Vector ((m : Matrix) (v : Vector))
  (let (((rows columns) (size m))
        (inner ($same_size columns (size v))))
    (build rows (lam i (sumbuild inner (lam j (* (index (tuple i j) m) (index j v))))))))

(def matmul Matrix ((a : Matrix) (b : Matrix))
  (let (((rows a_columns) (size a))
        ((b_rows columns) (size b))
        (inner ($same_size a_columns b_rows)))
    (build (tuple rows columns) (lam (i j)
      (sumbuild inner (lam k (* (index (tuple i k) a) (index (tuple k j) b))))))))

(def transpose (Tensor 2 't) (m : Tensor 2 't)
  (let ((rows columns) (size m))
    (build (tuple columns rows) (lam (j i) (index (tuple i j) m)))))

(def $identity Matrix (n : Integer) (build (tuple n n) (lam (i j) (bool_to_float (== i j)))))
(def $as_column Matrix (v : Vector) (build (tuple (size v) 1) (lam (i _) (index i v))))
(def $first_column Vector (m : Matrix) (build (get$1$2 (size m)) (lam i (index (tuple i 0) m))))

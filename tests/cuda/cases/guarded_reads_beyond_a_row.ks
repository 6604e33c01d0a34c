; Reads that only a branch keeps in range: of a shifted run that is read again and again, and of a row that is not there.
(def shifted (Tensor 2 Float) (w : Tensor 2 Float)
  (let (((n m) (size w))
        (rows (build n (lam i
          (iterate 3
                   (lam (row _) (build m (lam j (if (>= j 2) (+ (index (tuple i (- j 2)) w) (index j row)) 0.0))))
                   (constVec m 0.0))))))
    (build (size w) (lam (i j) (index j (index i rows))))))

(def row_or_zeros (Vec Float) ((k : Integer) (w : Tensor 2 Float))
  (build (get$2$2 (size w)) (lam j (if (&& (>= k 0) (< k (get$1$2 (size w)))) (index (tuple k j) w) 0.0))))

(def main Integer ()
  (let ((n (to_integer (exp 1.7)))
        (w (build (tuple (to_integer (exp 0.8)) n) (lam (i j) (sqrt (to_float (* (+ i j) (+ i j))))))))
    (print (shifted w) "\n" (row_or_zeros (to_integer (- (sum w) 28.0)) w) "\n")))

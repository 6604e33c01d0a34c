; Linear systems, for `root` and for linalg.ks.
;
; A large matrix goes to an `edef` whose body is in the runtime's detail/linalg. The loops here are for small ones and
; for a GPU. Each step makes the whole matrix anew and chooses without branching, so that it is parallel in itself, and
; a batch of matrices can take it in SIMD lanes.

(def $order Integer (a : Matrix)
  (let ((height width) (size a))
    ($same_size ($require (== height width) "the matrix is not square" height) width)))

; Gauss and Jordan's method, with partial pivoting, on a square matrix with more columns beside it. It also gives the
; pivots, and the sign of the exchanges.
(def $eliminate (Tuple Matrix Vector Float) (start : Matrix)
  (let ((n width) (size start))
    (iterate n
      (lam ((m pivots sign) c)
        (let (((p pivot) (iterate n
                           (lam ((best value) r)
                             (let (x (index (tuple r c) m))
                               (if (and (> r c) (> (abs x) (abs value))) (tuple r x) (tuple best value))))
                           (tuple c (index (tuple c c) m))))
              (lead (build width (lam j
                (/ (iterate n (lam (found r) (let (x (index (tuple r j) m)) (if (== r p) x found))) 0.0) pivot))))
              (exchanged (lam (at : Tuple Integer Integer)
                (let ((own (index at m))
                      (other (index (tuple c (get$2$2 at)) m)))
                  (if (== (get$1$2 at) p) other own)))))
          (tuple (build (tuple n width) (lam (i j)
                   (let ((x (index j lead))
                         (rest (- (call exchanged i j) ($guarded_mul (call exchanged i c) x))))
                     (if (== i c) x rest))))
                 (build n (lam k (let (old (index k pivots)) (if (== k c) pivot old))))
                 (if (== p c) sign (- sign)))))
      (tuple start (constVec n 0.0) 1.0))))

(edef $lu_solve Matrix (Tuple Matrix Matrix))

(def $solve Matrix ((a : Matrix) (b : Matrix))
  (let (((height width) (size b))
        (n ($same_size ($order a) height)))
    (if ($is_large n)
        ($lu_solve a b)
        (let (both (build (tuple n (+ n width)) (lam (i j)
               (if (< j n) (index (tuple i j) a) (index (tuple i (- j n)) b)))))
          (slice (tuple 0 n) (size b) (get$1$3 ($eliminate both)))))))

(def [fwd $solve] Matrix ((system : Matrices) (d : Matrices))
  ($solve (get$1$2 system) (- (get$2$2 d) (matmul (get$1$2 d) ($solve system)))))
(def [suffwdpass $solve] (Tuple Matrix Matrices) ((a : Matrix) (b : Matrix))
  (let (x ($solve a b)) (tuple x (tuple a x))))
(def [sufrevpass [$solve Matrices]] Matrices ((d : Matrix) (record : Matrices))
  (let (((a x) record)
        (by_b ($solve (transpose a) d)))
    (tuple (- (matmul by_b (transpose x))) by_b)))

(def $solve_vector Vector ((a : Matrix) (b : Vector)) ($first_column ($solve a ($as_column b))))

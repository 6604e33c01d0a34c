; Linear algebra, for programs that say (import "linalg.ks"). elimination.ks says how its factorisations are written.

(def identity Matrix (n : Integer) ($identity n))
(def diagonal Vector (m : Matrix) (build (min (size m)) (lam i (index (tuple i i) m))))
(def trace Float (m : Matrix) (sum (diagonal m)))
(def outer Matrix ((u : Vector) (v : Vector)) (build (tuple (size u) (size v)) (lam (i j) (* (index i u) (index j v)))))

(def cross Vector ((u : Vector) (v : Vector))
  (build ($same_size ($same_size 3 (size u)) (size v)) (lam i
    (let ((j (mod (+ i 1) 3))
          (k (mod (+ i 2) 3)))
      (- (* (index j u) (index k v)) (* (index k u) (index j v)))))))

(def norm Float (v : Vector)
  (let (square (dot v v))
    (if ($is_moderate square)
        (sqrt square)
        (let (scale (fold (lam (most x) (max most (abs x))) 0.0 (stop_gradient v)))
          (if (and (> scale 0.0) (is_finite scale))
              (* scale (sqrt (sum (map (lam x (pow (/ x scale) 2)) v))))
              scale)))))

; General systems.

(def solve Matrix ((a : Matrix) (b : Matrix)) ($solve a b))
(def solve Vector ((a : Matrix) (b : Vector)) ($solve_vector a b))
(def inverse Matrix (a : Matrix) ($solve a (identity ($order a))))

(edef $lu_pivots (Tuple Vector Float) Matrix)

(def $pivots (Tuple Vector Float) (a : Matrix)
  (if ($is_large ($order a)) ($lu_pivots a) (let ((_ pivots sign) ($eliminate a)) (tuple pivots sign))))

(def log_abs_det Float (a : Matrix) ($log_abs_det a))
(def $log_abs_det Float (a : Matrix) (sum (log (abs (get$1$2 ($pivots a))))))
(def [fwd $log_abs_det] Float ((a : Matrix) (d : Matrix)) (trace ($solve a d)))
(def [rev $log_abs_det] Matrix ((a : Matrix) (d : Float)) (* d (transpose (inverse a))))

; A running product that leaves the range may be on its way back, so then the logs are added.
(def det Float (a : Matrix) ($det a))
(def $det Float (a : Matrix)
  (let (((pivots sign) ($pivots a))
        ((product has_strayed) (fold (lam ((p strayed) x) (tuple (* p x) (or strayed (not ($is_normal (* p x))))))
                                     (tuple sign false) pivots)))
    (if has_strayed
        (+ 0.0 (* (fold (lam (s x) (if (< x 0.0) (- s) s)) sign pivots) (exp (sum (log (abs pivots))))))
        product)))

(def $is_normal Bool (x : Float) (and (> (abs x) 1e-36) (is_finite x)))
(def [fwd $det] Float ((a : Matrix) (d : Matrix)) (ts_dot ($cofactors a) d))
(def [rev $det] Matrix ((a : Matrix) (d : Float)) (* d ($cofactors a)))

; They are the determinant times the inverse. If the matrix is singular, each is that of a minor. If the determinant only
; leaves the range, it is found for a multiple of the matrix.
(def $cofactors Matrix (a : Matrix)
  (let ((n ($order a))
        (is_singular (== (log_abs_det (stop_gradient a)) (- (inf))))
        (regular (map2 (lam (x one) (if is_singular one x)) a (identity n)))
        (inverted (inverse regular))
        (log_size (stop_gradient (log_abs_det regular)))
        (excess (if (< (abs log_size) 40.0) 0.0 log_size))
        (moderate (det (* (exp (/ (- excess) (to_float n))) regular)))
        (skipping (lam (at : Tuple Integer Integer) (let ((k gap) at) (if (< k gap) k (+ k 1))))))
    (build (size a) (lam (i j)
      (if is_singular
          (* (if (== (mod (+ i j) 2) 0) 1.0 -1.0)
             (det (build (tuple (- n 1) (- n 1)) (lam (r c)
               (index (tuple (call skipping r i) (call skipping c j)) a)))))
          (* (index (tuple j i) inverted) (exp (* 0.5 excess)) moderate (exp (* 0.5 excess))))))))

; Triangular systems.

(def $lower Matrix ((m : Matrix) (on_diagonal : Float))
  (build (size m) (lam (i j) (let (x (index (tuple i j) m)) (if (> i j) x (if (== i j) (* on_diagonal x) 0.0))))))

; The symmetric matrix with that lower triangle, and the adjoint of that.
(def $mirrored Matrix (m : Matrix) (build (size m) (lam (i j) (index (tuple (max i j) (min i j)) m))))
(def $folded Matrix (m : Matrix) ($lower (+ m (transpose m)) 0.5))

; With both axes reversed, an upper triangle is a lower one.
(def $reversed Matrix (m : Matrix)
  (let ((height width) (size m))
    (build (size m) (lam (i j) (index (tuple (- (- height 1) i) (- (- width 1) j)) m)))))

(def solve_lower Matrix ((l : Matrix) (b : Matrix)) ($solve_lower l b))
(def solve_lower Vector ((l : Matrix) (b : Vector)) ($first_column (solve_lower l ($as_column b))))
(def solve_upper Matrix ((u : Matrix) (b : Matrix)) ($reversed (solve_lower ($reversed u) ($reversed b))))
(def solve_upper Vector ((u : Matrix) (b : Vector)) ($first_column (solve_upper u ($as_column b))))

(edef $substitute Matrix Matrices)

(def $solve_lower Matrix ((l : Matrix) (b : Matrix))
  (let (((height width) (size b))
        (n ($same_size ($order l) height)))
    (if ($is_large n)
        ($substitute l b)
        (iterate n
          (lam (x c)
            (let (solved (build width (lam j (/ (index (tuple c j) x) (index (tuple c c) l)))))
              (build (size b) (lam (i j)
                (let ((old (index (tuple i j) x))
                      (new (index j solved)))
                  (if (> i c) (- old (* (index (tuple i c) l) new)) (if (== i c) new old)))))))
          b))))

(def [fwd $solve_lower] Matrix ((system : Matrices) (d : Matrices))
  (solve_lower (get$1$2 system) (- (get$2$2 d) (matmul ($lower (get$1$2 d) 1.0) (solve_lower system)))))
(def [suffwdpass $solve_lower] (Tuple Matrix Matrices) ((l : Matrix) (b : Matrix))
  (let (x (solve_lower l b)) (tuple x (tuple l x))))
(def [sufrevpass [$solve_lower Matrices]] Matrices ((d : Matrix) (record : Matrices))
  (let (((l x) record)
        (by_b (solve_upper (transpose l) d)))
    (tuple (- ($lower (matmul by_b (transpose x)) 1.0)) by_b)))

; Cholesky's factorisation.

(edef $factor_definite Matrix Matrix)

(def cholesky Matrix (a : Matrix) ($cholesky a))

(def $cholesky Matrix (a : Matrix)
  (if ($is_large ($order a))
      ($factor_definite a)
      (iterate ($order a)
        (lam (m c)
          (let ((root (sqrt (index (tuple c c) m)))
                (column (build ($order a) (lam i (let (x (/ (index (tuple i c) m) root)) (if (> i c) x root))))))
            (build (size a) (lam (i j)
              (let ((old (index (tuple i j) m))
                    (new (index i column))
                    (rest (- old (* new (index j column)))))
                (if (> j i) 0.0 (if (> j c) rest (if (== j c) new old))))))))
        a)))

(def [fwd $cholesky] Matrix ((a : Matrix) (d : Matrix))
  (let (l (cholesky a))
    (matmul l ($lower (solve_lower l (transpose (solve_lower l ($mirrored d)))) 0.5))))
(def [suffwdpass $cholesky] Matrices (a : Matrix) (let (l (cholesky a)) (tuple l l)))
(def [sufrevpass [$cholesky Matrix]] Matrix ((d : Matrix) (l : Matrix)) ($reverse_cholesky l d))

(edef $reverse_factor Matrix Matrices)

(def $reverse_cholesky Matrix ((l : Matrix) (d : Matrix))
  (if ($is_large ($order l)) ($reverse_factor l d) ($reverse_by_formula l d)))
(def [fwd $reverse_cholesky] Matrix ((x : Matrices) (d : Matrices)) ([fwd $reverse_by_formula] x d))
(def [rev $reverse_cholesky] Matrices ((x : Matrices) (d : Matrix)) ([rev $reverse_by_formula] x d))

(def $reverse_by_formula Matrix ((l : Matrix) (d : Matrix))
  (let (u (transpose l))
    ($folded (solve_upper u (transpose (solve_upper u ($lower (matmul u ($lower d 1.0)) 0.5)))))))

; Symmetric eigenproblems.

; As in a tournament, each index meets every other in the rounds of a sweep. With no one to meet, it has itself.
(def $partner Integer ((i : Integer) (round : Integer) (n : Integer))
  (let ((last (- (+ n (mod n 2)) 1))
        (fixed (mod round last))
        (partner (if (== i last) fixed (if (== i fixed) last (mod (- (+ fixed fixed last) i) last)))))
    (if (< partner n) partner i)))

; Jacobi's method: a round turns each pair of indices in its plane, so that the entry that they share is 0.
(def $rotate Matrices ((a : Matrix) (vectors : Matrix) (round : Integer))
  (let (turns (build ($order a) (lam i
         (let ((partner ($partner i round ($order a)))
               (p (min i partner))
               (q (max i partner))
               (shared (index (tuple q p) a))
               (ratio (/ (- (index (tuple q q) a) (index (tuple p p) a)) (* 2.0 shared)))
               (size (/ 1.0 (+ (abs ratio) (sqrt (+ (* ratio ratio) 1.0)))))
               (tangent (if (or (== p q) (== shared 0.0)) 0.0 (if (== (< ratio 0.0) (== i p)) size (- size))))
               (cosine (/ 1.0 (sqrt (+ (* tangent tangent) 1.0)))))
           (tuple partner cosine (* tangent cosine))))))
  (let (turned (lam (at : Tuple Matrix Integer Integer)
         (let (((m i j) at)
               ((partner cosine sine) (index j turns)))
           (+ (* cosine (index (tuple i j) m)) (* sine (index (tuple i partner) m))))))
    (tuple (build (size a) (lam (i j)
             (let ((partner cosine sine) (index i turns))
               (if (and (== j partner) (!= i j))
                   0.0
                   (+ (* cosine (call turned a i j)) (* sine (call turned a partner j)))))))
           (build (size a) (lam (i j) (call turned vectors i j)))))))

(edef $diagonalize Spectrum Matrix)

(def eigh Spectrum (a : Matrix) ($eigh a))

; The number of sweeps grows with the log of the order, and has some to spare for 64 bits.
(def $eigh Spectrum (a : Matrix)
  (let (n ($order a))
    (if ($is_large n)
        ($diagonalize a)
        (let ((sweeps (+ 4 (to_integer (* 2.5 (log (to_float (+ n 1)))))))
              ((turned vectors) (iterate (* sweeps n)
                                         (lam ((m v) round) ($rotate m v round))
                                         (tuple ($mirrored a) (identity n))))
              (order ($sort_runs (diagonal turned) n)))
          (tuple (gather (diagonal turned) order)
                 (build (size a) (lam (i j) (index (tuple i (index j order)) vectors))))))))

; Equal eigenvalues leave their vectors undetermined, which matters only where those are asked to move.
(def $over_gaps Matrix ((m : Matrix) (values : Vector))
  (build (size m) (lam (i j)
    (if (== i j) 0.0 ($guarded_mul (index (tuple i j) m) (/ 1.0 (- (index j values) (index i values))))))))

(def [fwd $eigh] Spectrum ((a : Matrix) (d : Matrix))
  (let (((values vectors) (eigh a))
        (inner (matmul (transpose vectors) (matmul ($mirrored d) vectors))))
    (tuple (diagonal inner) (matmul vectors ($over_gaps inner values)))))
(def [suffwdpass $eigh] (Tuple Spectrum Spectrum) (a : Matrix) (let (both (eigh a)) (tuple both both)))
(def [sufrevpass [$eigh Matrix]] Matrix ((d : Spectrum) (record : Spectrum))
  (let (((values vectors) record)
        (turn ($over_gaps (matmul (transpose vectors) (get$2$2 d)) values))
        (inner (build (size turn) (lam (i j) (if (== i j) (index i (get$1$2 d)) (index (tuple i j) turn))))))
    ($folded (matmul vectors (matmul inner (transpose vectors))))))

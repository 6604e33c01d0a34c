; The negative log likelihood of a Gaussian process, by its scale, length and noise.
(import "linalg.ks")

(def misfit Float ((p : Vec Float) (x : Vec Float) (y : Vec Float))
  (let ((kernel (lam (d : Float) (* (index 0 p) (exp (* -0.5 (pow (/ d (index 1 p)) 2))))))
        (covariance (build (tuple (size x) (size x)) (lam (i j) (call kernel (- (index i x) (index j x))))))
        (l (cholesky (+ covariance (* (index 2 p) (identity (size x))))))
        (z (solve_lower l y)))
    (+ (* 0.5 (dot z z)) (sum (log (diagonal l))))))

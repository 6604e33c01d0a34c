; Large enough for the blocked code. Each test is of an identity, so it prints 1.
(import "linalg.ks")

(def is_near Bool ((a : Tensor 2 Float) (b : Tensor 2 Float)) (< (sum (abs (- a b))) (* 1e-4 (sum (abs b)))))

(def main Integer ()
  (let ((n 37)
        (x (build (tuple n n) (lam (i j) (sin (to_float (+ (* i i) (* 3 j j) (* i j)))))))
        (a (+ (matmul x (transpose x)) (* 20.0 (identity n))))
        (l (cholesky a))
        ((values vectors) (eigh a))
        (by_lower (grad (lam m (* 2.0 (sum (log (diagonal (cholesky m)))))) a)))
    (print (is_near (matmul l (transpose l)) a) " "
           (is_near (matmul a (solve a x)) x) " "
           (is_near (matmul l (solve_lower l x)) x) " "
           (is_near (matmul (transpose l) (solve_upper (transpose l) x)) x) "\n"
           (is_near (matmul vectors (* (outer values (constVec n 1.0)) (transpose vectors))) a) " "
           (is_near (grad (lam m (log_abs_det m)) a) (inverse a)) " "
           (is_near (* 0.5 (+ by_lower (transpose by_lower))) (inverse a)) "\n")))

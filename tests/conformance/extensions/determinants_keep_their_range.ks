; The running product of the pivots leaves the range of 32 bits, and a singular matrix still has cofactors.
(import "linalg.ks")

(def main Integer ()
  (let ((wide (build (tuple 4 4) (lam (i j) (if (!= i j) 0.0 (if (< i 2) 1e30 1e-30)))))
        (singular (reshape (tuple 2 2) (Vec_init 1.0 2.0 2.0 4.0))))
    (print (det wide) " " (det singular) "\n" (grad (lam m (det m)) singular) "\n")))

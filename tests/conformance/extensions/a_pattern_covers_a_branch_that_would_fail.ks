; The `set` is out of range, but its branch is not taken.
(def main Integer ()
  (print (jacobian_pattern (lam v (if (> (index 0 v) 0.0) v (set 5 1.0 v))) (Vec_init 1.0 2.0)) "\n"))

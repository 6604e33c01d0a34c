; own_kernel.ks
(edef cubes (Vec Float) (Vec Float))

(def [rev cubes] (Vec Float) ((x : Vec Float) (dy : Vec Float))
  (* 3.0 (* x x) dy))

(def sum_of_cubes Float (x : Vec Float)
  (sum (cubes x)))

; A Jacobian for each vector, whether or not the sizes are known when compiling.
(def scaled (Vec Float) ((u : Vec Float) (v : Vec Float)) (* u u (sum v)))
(def nested (Vec Float) ((pair : Tuple (Vec Float) (Vec Float)) (w : Vec Float)) (+ (scaled pair) w))
; The slope of the first output is infinite at 0, which does not touch the second row.
(def bent (Vec Float) (v : Vec Float)
  (assert (== (size v) 2)
    (let (y (if (> (index 1 v) 0.0) (/ 8.0 (index 1 v)) (index 1 v)))
      (Vec_init (sqrt (index 0 v)) (* y y)))))
(def corner Float (v : Vec Float) (index (tuple 1 1) (get$2$2 ([value_and_jacobian bent] v))))
(def main Integer ()
  (let ((u (Vec_init 1.0 2.0)) (v (Vec_init 1.0 1.0 3.0)) (none (constVec 0 0.0)))
    (print ([value_and_jacobian scaled] u v) "\n"
           ([value_and_jacobian nested] (tuple u v) u) "\n"
           (size (get$2$2 (get$2$2 ([value_and_jacobian scaled] none v)))) "\n"
           ([value_and_jacobian bent] (Vec_init 0.0 2.0)) " " ([value_and_jacobian bent] (Vec_init 4.0 -3.0)) "\n"
           ([grad corner] (Vec_init 4.0 2.0)) "\n")))

; A loop that is seen to be parallel still fails at the step that writes past the end.
; error: 4 6
(def f (Vec Float) ((n : Integer) (v : Vec Float))
  (iterate n (lam (t i) (if (== (mod i 2) 0) (set i (sin (to_float i)) t) t)) v))
(def main Integer ()
  (print (sum (f (to_integer (sum (constVec 7 1.0))) (build (to_integer (exp 1.7)) (lam i 1.0)))) "\n"))

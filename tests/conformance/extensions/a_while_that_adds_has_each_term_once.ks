; The reverse pass runs a `while` once more to count its steps, which must add nothing to the total.
(def powers Float (v : Vec Float)
  (let ((_ total) (while (lam (p _) (> (sum p) 0.2))
                         (lam (p t) (tuple (* 0.5 p) (accumulate t p)))
                         (tuple v (* 0.0 v))))
    (dot total total)))

(def main Integer ()
  (let ((value slope) (value_and_grad (lam v (powers v)) (build (to_integer (exp 3.0)) (lam i (if (== i 0) 1.0 0.0)))))
    (print value " " (index 0 slope) "\n")))

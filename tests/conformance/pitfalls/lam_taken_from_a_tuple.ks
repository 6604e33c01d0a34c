; A `lam` keeps its body, and what it captured, on its way through tuples.
(def f Float (x : Float)
  (let ((pair (tuple (lam (i : Integer) (mul x (to_float i))) 3))
        (inner (get$2$2 (tuple 1.0 pair))))
    (sum (build (get$2$2 inner) (get$1$2 inner)))))

(def main Integer ()
  (print (f 2.0) " " ([grad f] 2.0) "\n"))

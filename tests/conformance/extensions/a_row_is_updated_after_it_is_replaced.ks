; The second update of row 0 goes to the row that has taken its place.
(def f (Vec (Vec Float)) ((m : Vec (Vec Float)) (v : Vec Float))
  (let ((first (set 0 (set 0 7.0 (index 0 m)) m))
        (second (set 0 v first)))
    (set 0 (set 1 (index 0 (index 0 first)) (index 0 second)) second)))

(def main Integer ()
  (print (f (build 2 (lam i (constVec (+ i 1) 1.0))) (build 20 (lam i (to_float i)))) "\n"))

; Loops of updates that are parallel, that are recurrences, and that only seem so.
(def pascal (Tensor 2 Float) ((n : Integer) (x : Float))
  (iterate (- n 1)
    (lam (rows i)
      (iterate (- n 1)
        (lam (t j)
          (set (tuple (+ i 1) (+ j 1)) (+ (index (tuple i (+ j 1)) t) (* x (index (tuple (+ i 1) j) t))) t))
        rows))
    (constVec (tuple n n) 1.0)))

(def fibonacci (Vec Integer) (n : Integer)
  (iterate (- n 2) (lam (t i) (set (+ i 2) (+ (index i t) (index (+ i 1) t)) t)) (constVec n 1)))

(def shifted (Vec Integer) (v : Vec Integer) (iterate (- (size v) 1) (lam (t i) (set i (index (+ i 1) t) t)) v))
(def smeared (Vec Integer) (v : Vec Integer) (iterate (- (size v) 1) (lam (t i) (set (+ i 1) (index i t) t)) v))
(def mirrored (Vec Integer) (v : Vec Integer) (iterate (size v) (lam (t i) (set i (index (- (- (size v) 1) i) t) t)) v))

(def main Integer ()
  (let ((corner slope) (value_and_grad (lam x (index (tuple 2 2) (pascal 3 x))) 1.0))
    (print (pascal 3 1.0) "\n" corner " " slope "\n" (fibonacci 8) "\n"
           (shifted (range 5)) (smeared (range 5)) (mirrored (range 5)) "\n")))

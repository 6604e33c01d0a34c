; Each updates a tensor as long as x, an element at a time, so that a copy at each step would be quadratic.

(def looks_back Float (x : Vec Float)
  (sum (iterate (size x) (lam (t i) (set i (sin (+ (index (/ i 2) t) (index i x))) t)) x)))

(def histogram Float (x : Vec Float)
  (sum (sin (iterate (size x) (lam (t i) (add_at (mod (* 7 i) (size x)) (index i x) t)) (constVec (size x) 0.0)))))

(def in_a_while Float (x : Vec Float)
  (sum (get$1$2 (while (lam (t i) (< i (size x)))
                       (lam (t i) (tuple (set i (cos (index (/ i 3) t)) t) (+ i 1)))
                       (tuple x 0)))))

(def in_a_branch Float (x : Vec Float)
  (sum (iterate (size x) (lam (t i) (if (> (index (/ i 2) t) 0.5) (set i (* 0.5 (index i t)) t) t)) x)))

(def swap (Vec Float) ((i : Integer) (j : Integer) (v : Vec Float)) (set i (index j v) (set j (index i v) v)))
(def in_a_callee Float (x : Vec Float) (dot x (iterate (size x) (lam (t i) (swap i (/ i 2) t)) x)))

(def in_rows Float (x : Vec Float)
  (sum (sum (iterate (size x)
                     (lam (t i) (set i (set 1 (* (index i x) (index 1 (index (/ i 2) t))) (index i t)) t))
                     (constVec (size x) (constVec 2 1.0))))))

(def short_sweeps Float (x : Vec Float)
  (sum (iterate (- (size x) 30)
                (lam (v i) (iterate (+ 20 (mod i 2)) (lam (t j) (set (+ i j) (sin (index (+ i j) t)) t)) v))
                x)))

; Each function does work in step with the size of x, and so must its gradient, though a Vec of that size changes hands at
; every step.
(deftype State (Tuple (Vec Float) Float))

(def steps (Vec Integer) (x : Vec Float) (build (size x) (lam (i : Integer) i)))
(def squares (Vec Float) (x : Vec Float) (map (lam (e : Float) (mul e e)) x))
(def read Float ((a : Vec Float) (t : Float) (i : Integer)) (sin (add t (index i a))))

(def picks Float (x : Vec Float)
  (let (y (squares x))
    (get$2$2 (fold (lam (p : Tuple State Integer)
                     (let (((s i) p) ((a t) s)) (tuple (if (gt t 0.5) x (if (lt t 0.0) y a)) (read a t i))))
                   (tuple x 0.0) (steps x)))))

(def rotates Float (x : Vec Float)
  (get$4$4 (fold (lam (p : Tuple (Tuple (Vec Float) (Vec Float) (Vec Float) Float) Integer)
                   (let (((s i) p) ((a b c t) s)) (tuple b c a (read a (read b t i) i))))
                 (tuple x (squares x) (exp x) 0.0) (steps x))))

(def picks_rows Float (x : Vec Float)
  (let (m (build 3 (lam (k : Integer) (mul (to_float k) x))))
    (get$2$2 (fold (lam (p : Tuple State Integer)
                     (let (((s i) p) ((a t) s)) (tuple (if (gt t 0.5) (index (mod i 3) m) a) (read a t i))))
                   (tuple x 0.0) (steps x)))))

(def picks_from_a_list Float (x : Vec Float)
  (let (y (squares x))
    (get$2$2 (fold (lam (p : Tuple State Integer)
                     (let (((s i) p) ((a t) s)) (tuple (index (mod i 3) (Vec_init a x y)) (read a t i))))
                   (tuple x 0.0) (steps x)))))

(def sums_what_it_picked Float (x : Vec Float)
  (let (y (squares x))
    (sum (fold (lam (p : Tuple (Vec Float) Integer) (let ((a i) p) (if (gt (index i a) 0.5) y (if (eq i 7) x a))))
               x (steps x)))))

(def nests_folds Float (x : Vec Float)
  (get$2$2 (fold (lam (p : Tuple State Integer)
                   (fold (lam (q : Tuple State Integer) (let (((s k) q) ((a t) s)) (tuple a (read a t k))))
                         (get$1$2 p) (build (add 1 (mod (get$2$2 p) 3)) (lam (k : Integer) k))))
                 (tuple x 0.0) (steps x))))

(def scans Float (x : Vec Float)
  (let ((y (squares x))
        (states (scan (lam (p : Tuple State Integer)
                        (let (((s i) p) ((a t) s)) (tuple (if (gt t 0.5) y (if (lt t 0.0) x a)) (read a t i))))
                      (tuple x 0.0) (steps x))))
    (sumbuild (size x) (lam (i : Integer) (let ((a t) (index i states)) (read a t i))))))

(def rebuilds_at_times Float (x : Vec Float)
  (get$2$2 (fold (lam (p : Tuple State Integer)
                   (let (((s i) p) ((a t) s))
                     (tuple (if (eq 0 (mod i (div (size x) 3))) (map (lam (e : Float) (sin (add e t))) a) a)
                            (read a t i))))
                 (tuple x 0.0) (steps x))))

(def hand_back (Tuple (Vec Float) (Vec Float) Float) ((a : Vec Float) (b : Vec Float) (i : Integer))
  (if (lt i 0)
      (tuple a b 0.0)
      (let ((c d t) (hand_back b a (sub i 1))) (tuple (if (gt t 0.5) c d) c (read c t i)))))
(def returns_its_vecs Float (x : Vec Float) (get$3$3 (hand_back x (squares x) (sub (size x) 1))))

(def hand_down Float ((a : Vec Float) (x : Vec Float) (y : Vec Float) (t : Float) (i : Integer))
  (if (lt i 0) t (hand_down (if (gt t 0.5) x (if (lt t 0.0) y a)) x y (read a t i) (sub i 1))))
(def picks_an_argument Float (x : Vec Float) (hand_down x x (squares x) 0.0 (sub (size x) 1)))

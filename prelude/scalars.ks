; Functions of scalars that the language can write for itself.

(def pi Float () 3.14159265358979323846264338327950288)

(def bool_to_float Float (b : Bool) (if b 1.0 0.0))

(def mul Float ((x : Float) (n : Integer)) (* x (to_float n)))

; d times the slope of (pow x n) by x. For n = 0 that is zero, even at x = 0.
(def revpow Float ((x : Float) (n : Integer) (d : Float))
  (if (== n 0) 0.0 (* d (to_float n) (pow x (- n 1)))))

(def inf Float () (/ 1.0 0.0))
(def nan Float () (/ 0.0 0.0))
(def is_nan Bool (x : Float) (!= x x))
(def is_finite Bool (x : Float) (< (abs x) (inf)))

; Whether a sum of squares has neither overflowed nor lost digits, and so needs no scaling.
(def $is_moderate Bool (square : Float) (and (> square 1e-24) (< square 1e24)))

(def hypot Float ((x : Float) (y : Float))
  (let ((square (+ (* x x) (* y y)))
        (scale (stop_gradient (max (abs x) (abs y)))))
    (if ($is_moderate square)
        (sqrt square)
        (if (or (== (abs x) (inf)) (== (abs y) (inf)))
            (inf)
            (if (== scale 0.0) 0.0 (* scale (sqrt (+ (pow (/ x scale) 2) (pow (/ y scale) 2)))))))))

; Each side of the choice is smooth, so the slopes of every order are right at a tie too.
(def logaddexp Float ((x : Float) (y : Float))
  (let ((high low) (if (> x y) (tuple x y) (tuple y x)))
    (if (and (== x y) (not (is_finite x))) (stop_gradient x) (+ high (softplus (- low high))))))

(def log_sigmoid Float (x : Float) (- (softplus (- x))))

(def random_uniform Float ((seed : Integer) (i : Integer)) ($uniform seed i 0))

; By Box and Muller's method.
(def random_normal Float ((seed : Integer) (i : Integer))
  (* (sqrt (* -2.0 (log (- 1.0 ($uniform seed i 0))))) (cos (* 2.0 (pi) ($uniform seed i 1)))))

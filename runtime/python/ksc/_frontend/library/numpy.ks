; The functions of Python and NumPy that the prelude lacks. A program gets only those that it calls.
; None of them can fail, since an error here would have no line of Python.

; A negative index counts from the end.
(def np_wrap Integer ((i : Integer) (n : Integer)) (if (< i 0) (+ i n) i))

(def np_range_length Integer ((start : Integer) (stop : Integer) (step : Integer))
  (max 0 (/ (+ (- stop start) (if (> step 0) (- step 1) (+ step 1))) step)))

; It has the sign of b, even if it is zero.
(def np_remainder Float ((a : Float) (b : Float))
  (let (r (mod a b))
    (if (< b 0.0) (if (> r 0.0) (+ r b) (- (- 0.0 r))) (+ r (if (< r 0.0) b 0.0)))))
(def np_remainder Integer ((a : Integer) (b : Integer))
  (let (r (mod a b)) (if (and (!= r 0) (!= (< r 0) (< b 0))) (+ r b) r)))

; The quotient that goes with that remainder, rounded to the whole number that it should be.
(def np_floor_divide Float ((a : Float) (b : Float))
  (let ((r (mod a b))
        (q (- (/ (- a r) b) (bool_to_float (if (< b 0.0) (> r 0.0) (< r 0.0)))))
        (n (floor q)))
    (stop_gradient
      (if (== b 0.0) (/ a b) (if (== q 0.0) (* 0.0 (/ a b)) (+ n (bool_to_float (> (- q n) 0.5))))))))
(def np_floor_divide Integer ((a : Integer) (b : Integer))
  (- (/ a b) (if (and (!= (mod a b) 0) (!= (< a 0) (< b 0))) 1 0)))

(def np_power Integer ((a : Integer) (n : Integer))
  (get$1$3 (while (lam (_ _ k) (> k 0))
                  (lam (p x k) (tuple (if (== (mod k 2) 1) (* p x) p) (* x x) (/ k 2)))
                  (tuple 1 a n))))

; Bit by bit, until only the signs are left.
(def np_bitwise_and Integer ((a : Integer) (b : Integer))
  (let ((total bit x y)
        (while (lam (_ _ x y) (and (or (> x 0) (< x -1)) (or (> y 0) (< y -1))))
          (lam (total bit x y)
            (let ((p (abs (mod x 2))) (q (abs (mod y 2))))
              (tuple (+ total (* bit p q)) (* bit 2) (/ (- x p) 2) (/ (- y q) 2))))
          (tuple 0 1 a b)))
    (+ total (* bit (if (== x -1) y (if (== y -1) x 0))))))
(def np_bitwise_or Integer ((a : Integer) (b : Integer)) (- (+ a b) (np_bitwise_and a b)))
(def np_bitwise_xor Integer ((a : Integer) (b : Integer)) (- (+ a b) (* 2 (np_bitwise_and a b))))
(def np_left_shift Integer ((a : Integer) (n : Integer)) (* a (np_power 2 n)))
(def np_right_shift Integer ((a : Integer) (n : Integer))
  (if (> n 62) (if (< a 0) -1 0) (np_floor_divide a (np_power 2 n))))

(def np_gcd Integer ((a : Integer) (b : Integer))
  (abs (get$1$2 (while (lam (_ y) (!= y 0)) (lam (x y) (tuple y (mod x y))) (tuple a b)))))

; What an Integer loses in becoming a Float of 64 bits. Without its low bits it loses nothing.
(def np_rounding_error Float (a : Integer)
  (let (low (mod a 2048)) (- (to_float low) (- (to_float a) (to_float (- a low))))))

; Python keeps the first unless the second beats it, which NaN never does.
(def np_python_min Float ((a : Float) (b : Float)) (if (== b b) (min a b) a))
(def np_python_max Float ((a : Float) (b : Float)) (if (== b b) (max a b) a))
(def np_fmin Float ((a : Float) (b : Float)) (if (== a a) (np_python_min a b) b))
(def np_fmax Float ((a : Float) (b : Float)) (if (== a a) (np_python_max a b) b))

(def np_ceil Float (a : Float) (- (floor (- a))))
(def np_trunc Float (a : Float) (if (< a 0.0) (np_ceil a) (floor a)))

; A half goes to the even number.
(def np_rint Float (a : Float)
  (let ((low (floor a))
        (rest (stop_gradient (- a low))))
    (if (or (> rest 0.5) (and (== rest 0.5) (!= (* 2.0 (floor (* 0.5 low))) low))) (+ low 1.0) low)))

(def np_sign Float (a : Float) (if (> a 0.0) 1.0 (if (< a 0.0) -1.0 (* 0.0 (floor (abs a))))))
(def np_signbit Bool (a : Float) (< (+ a (/ 1.0 a)) 0.0))
(def np_copysign Float ((a : Float) (b : Float)) (if (np_signbit b) (- (abs a)) (abs a)))
(def np_isinf Bool (a : Float) (== (abs a) (inf)))

; Near a power of the base it works from that power, so that a floor or ceiling there comes out right.
(def np_logarithm Float ((a : Float) (base : Float) (log_base : Float))
  (let ((r (/ (log a) log_base))
        (n (floor (+ r 0.5)))
        (q (if (< (abs (- r n)) 1e-3) (/ a (pow base n)) 0.0)))
    (if (> q 0.5) (+ n (/ (log q) log_base)) r)))
(def np_log2 Float (a : Float) (np_logarithm a 2.0 0.6931471805599453))
(def np_log10 Float (a : Float) (np_logarithm a 10.0 2.302585092994046))
(def np_cbrt Float (a : Float) (np_copysign (pow (abs a) (/ 1.0 3.0)) a))

(def np_atanh Float (a : Float) (* 0.5 (- (log1p a) (log1p (- a)))))

; Past 1e9 it is log(2 a) to the last bit, and the square of a could overflow.
(def np_asinh Float (x : Float)
  (let ((s (if (np_signbit x) -1.0 1.0))
        (a (* s x)))
    (* s (if (> a 1e9)
             (+ (log a) 0.6931471805599453)
             (log1p (+ a (/ (* a a) (+ 1.0 (sqrt (+ 1.0 (* a a)))))))))))
(def np_acosh Float (a : Float)
  (if (> a 1e9)
      (+ (log a) 0.6931471805599453)
      (let (t (- a 1.0)) (log1p (+ t (* (sqrt t) (sqrt (+ t 2.0))))))))

(def np_sinc Float (a : Float)
  (let (x (* (pi) a))
    (if (< (abs x) 1e-3) (- 1.0 (* (/ (* x x) 6.0) (- 1.0 (/ (* x x) 20.0)))) (/ (sin x) x))))

(def np_gamma Float (a : Float)
  (if (> a 0.0) (exp (lgamma a)) (/ (pi) (* (sin (* (pi) a)) (exp (lgamma (- 1.0 a)))))))
(def np_xlogy Float ((x : Float) (y : Float)) (if (and (== x 0.0) (not (> y 0.0))) (* 0.0 (floor y)) (* x (log y))))

; The first extreme element. The vector is not empty.
(def np_argmax Integer (v : Vec Float) (imax v))
(def np_argmax Integer (v : Vec Integer)
  (iterate (size v) (lam (best i) (if (> (index i v) (index best v)) i best)) 0))
(def np_argmin Integer (v : Vec Float) (imin v))
(def np_argmin Integer (v : Vec Integer)
  (iterate (size v) (lam (best i) (if (< (index i v) (index best v)) i best)) 0))
(def np_max Integer (v : Vec Integer) (index (np_argmax v) v))
(def np_min Integer (v : Vec Integer) (index (np_argmin v) v))

(def np_prod Float (v : Vec Float) (fold (lam pair (* pair)) 1.0 v))
(def np_prod Integer (v : Vec Integer) (fold (lam pair (* pair)) 1 v))
(def np_cumprod (Vec Float) (v : Vec Float) (scan (lam pair (* pair)) 1.0 v))
(def np_cumprod (Vec Integer) (v : Vec Integer) (scan (lam pair (* pair)) 1 v))

(def np_nonzero (Vec Integer) (mask : Vec Bool) (filter (lam i (index i mask)) (range (size mask))))

; How many elements of the sorted v come before x. Those equal to it do if it goes on their right. NaN comes last.
(def np_searchsorted Integer ((v : Vec 't) (x : 't) (is_right : Bool))
  (get$1$2 (while (lam (low high) (< low high))
             (lam (low high)
               (let ((middle (/ (+ low high) 2))
                     (y (index middle v)))
                 (if (if is_right (or (<= y x) (!= x x)) (or (< y x) (and (!= x x) (== y y))))
                     (tuple (+ middle 1) high)
                     (tuple low middle))))
             (tuple 0 (size v)))))

; A list has room to spare, which doubles when it runs out.
(def np_reserve (Vec 't) ((v : Vec 't) (needed : Integer) (filler : 't))
  (if (<= needed (size v)) v (build (max needed (* 2 (size v))) (lam i (if (< i (size v)) (index i v) filler)))))

(def np_first_row 't (rows : Vec 't) (if (> (size rows) 0) (index 0 rows) ($dummy 't)))
(def np_rows_are_alike Bool (rows : Vec 't)
  (== 0 (sumbuild (size rows) (lam i (if (== (size (index i rows)) (size (index 0 rows))) 0 1)))))

; Python rounds the exact product. So where the computed one is a tie, its error decides, which splitting x gives.
(def np_python_round Float ((x : Float) (scale : Float))
  (let ((product (* x scale))
        (low (floor product))
        (head (/ (floor (* x 1048576.0)) 1048576.0))
        (error (+ (- (* head scale) (+ low 0.5)) (* (- x head) scale))))
    (/ (if (and (== (- product low) 0.5) (!= error 0.0)) (if (> error 0.0) (+ low 1.0) low) (np_rint product)) scale)))

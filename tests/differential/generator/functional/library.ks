; What the forms call. Each name starts with @, which stands for the program's name, since many programs share a file.

(deftype @Point (Record (mass : Float) (place : Vec Float)))
(deftype @Tagged (Record (tag : Integer) (point : @Point) (is_on : Bool) (weight : Float)))

(def @twice 'a ((f : Lam 'a 'a) (a : 'a)) (call f (call f a)))
(def @compose 'c ((f : Lam 'b 'c) (g : Lam 'a 'b) (a : 'a)) (call f (call g a)))
(def @four_times 'a ((f : Lam 'a 'a) (a : 'a)) (@twice (lam b (@twice f b)) a))
(def @repeat 'a ((f : Lam 'a 'a) (count : Integer) (a : 'a)) (if (<= count 0) a (@repeat f (- count 1) (call f a))))
(def @alternate 'a ((f : Lam 'a 'a) (g : Lam 'a 'a) (count : Integer) (a : 'a))
  (if (<= count 0) a (call f (@alternate g f (- count 1) a))))
(def @tree Float ((f : Lam Integer Float) (start : Integer) (end : Integer))
  (if (== (+ start 1) end)
      (call f start)
      (let (middle (/ (+ start end) 2)) (sin (+ (@tree f start middle) (@tree f middle end))))))
(def @midpoint 'a ((f : Lam (Tuple Float 'a) 'a) (h : Float) (a : 'a))
  (ts_add a (ts_scale h (call f h (ts_add a (ts_scale (* 0.5 h) (call f 0.0 a)))))))
(def @reverse (Vec 'a) (v : Vec 'a) (build (size v) (lam i (index (- (- (size v) 1) i) v))))
(def @swap (Tuple 'b 'a) ((a : 'a) (b : 'b)) (tuple b a))
(def @square 'a (a : 'a) (* a a))
(def @moment @Point (p : @Point) (@Point (sin (.mass p)) (* (.mass p) (.place p))))

; A Float that depends on each element and on its position.
(def @digest Float (v : Vec Float) (sin (sumbuild (size v) (lam i (* (index i v) (cos (to_float i)))))))
(def @stretch (Vec Float) ((count : Integer) (v : Vec Float))
  (build count (lam i (sin (+ (index (mod i (size v)) v) (to_float i))))))
; Associative, with the unit (1, 0), and not commutative.
(def @then (Tuple Float Float) ((f : Tuple Float Float) (g : Tuple Float Float))
  (let (((a b) f) ((c d) g)) (tuple (* a c) (+ (* b c) d))))

; A sparse matrix times v. Entries that are out of order spoil it.
(def @times (Vec Float) ((entries : Tuple (Vec Integer) (Vec Integer) (Vec Float)) (v : Vec Float))
  (let (((rows columns values) entries)
        (key (lam (k : Integer) (+ (* (index k rows) (size v)) (index k columns)))))
    (scatter_add (size v) rows (build (size values) (lam k
      (if (&& (> k 0) (>= (call key (- k 1)) (call key k)))
          1000.0
          (* (index k values) (index (index k columns) v))))))))

; Well conditioned, with rising eigenvalues that are far apart, whichever triangle is read.
(def @dominant (Tensor 2 Float) (m : Tensor 2 Float)
  (build (size m) (lam (i j) (+ (* 0.2 (sin (index (tuple i j) m))) (if (== i j) (to_float (+ 1 (* 2 i))) 0.0)))))
; As well conditioned, but it needs pivoting.
(def @shuffled (Tensor 2 Float) (m : Tensor 2 Float)
  (let (d (@dominant m)) (build (size m) (lam (i j) (index (tuple (mod (+ i 1) (get$1$2 (size m))) j) d)))))
(def @symmetric_square (Tensor 2 Float) (m : Tensor 2 Float)
  (let ((values vectors) (eigh m))
    (matmul (build (size m) (lam (i j) (* (index (tuple i j) vectors) (@square (index j values)))))
            (transpose vectors))))

; Functions of a Vec of any type.

(deftype Indices (Vec Integer))

(def range Indices (n : Integer) (build (max n 0) (lam i i)))
(def range Indices ((start : Integer) (end : Integer)) (build (if (< start end) (- end start) 0) (lam i (+ start i))))

(def concat (Vec 't) ((a : Vec 't) (b : Vec 't))
  (build (+ (size a) (size b)) (lam i (if (< i (size a)) (index i a) (index (- i (size a)) b)))))

; `reduce` and `prefix` cut a Vec into runs of this length, which go side by side.
(def $run Integer () 256)
(def $ceiling Integer ((n : Integer) (length : Integer)) (/ (+ n (- length 1)) length))

(def reduce 't ((f : Lam (Tuple 't 't) 't) (unit : 't) (v : Vec 't))
  (fold f (stop_gradient unit)
        (build ($ceiling (size v) ($run)) (lam run
          (let (first (* run ($run)))
            (iterate (- (min ($run) (- (size v) first)) 1)
                     (lam (total k) (call f total (index (+ first k 1) v)))
                     (index first v)))))))

(def prefix (Vec 't) ((f : Lam (Tuple 't 't) 't) (v : Vec 't))
  (if (== (size v) 0)
      v
      (let ((length (min ($run) (size v)))
            (within (build ($ceiling (size v) ($run)) (lam run
              (let (first (* run ($run)))
                (scan (lam (total k)
                        (if (and (> k 0) (< (+ first k) (size v))) (call f total (index (+ first k) v)) total))
                      (index first v)
                      (range length))))))
            (last (lam (run : Integer) (index (- length 1) (index run within))))
            (before (scan (lam (total run) (if (> run 0) (call f total (call last run)) total))
                          (call last 0)
                          (range (- (size within) 1)))))
        (build (size v) (lam i
          (let ((run (/ i ($run)))
                (own (index (mod i ($run)) (index run within))))
            (if (> run 0) (call f (index (- run 1) before) own) own)))))))

(def cumsum Vector (v : Vector) (prefix (lam pair (+ pair)) v))
(def cumsum Indices (v : Indices) (prefix (lam pair (+ pair)) v))

(def filter (Vec 't) ((f : Lam 't Bool) (v : Vec 't))
  (let ((keeps (map (lam x (if (call f x) 1 0)) v))
        (count (sum keeps))
        (places (map2 (lam pair (- pair)) (cumsum keeps) keeps))
        (kept (scatter_add (+ count 1) places (map2 (lam pair (* pair)) keeps (range (size v))))))
    (gather v (slice 0 count kept))))

; Sorting and searching. The sort is a merge sort in which each block of the output is found by itself, so that all of
; it is parallel.

(def $precedes Bool ((a : Integer) (b : Integer)) (< a b))
(def $precedes Bool ((a : Float) (b : Float)) (or (< a b) (and (is_nan b) (not (is_nan a)))))

; The first index of the range at which the test fails, or its end. The test holds up to there, and nowhere after.
(def $bisect Integer ((holds : Lam Integer Bool) (start : Integer) (end : Integer))
  (get$1$2 (while (lam (low high) (< low high))
             (lam (low high)
               (let (middle (+ low (/ (- high low) 2)))
                 (if (call holds middle) (tuple (+ middle 1) high) (tuple low middle))))
             (tuple start end))))

(def search_sorted Integer ((v : Vector) (x : Float)) ($bisect (lam i (< (index i v) x)) 0 (size v)))

; The order that sorts each run of that length, from the rank of each key in its run.
(def $sort_runs Indices ((keys : Vec 't) (length : Integer))
  (buildFromSparse (constVec (size keys) (tuple)) (size keys) (lam i
    (let ((first (* (/ i length) length))
          (key (index i keys))
          (rank (sumbuild (min length (- (size keys) first)) (lam k
            (let (other (index (+ first k) keys))
              (if (or ($precedes other key) (and (< (+ first k) i) (not ($precedes key other)))) 1 0))))))
      (tuple (+ first rank) i)))))

(def $block Integer () 16)

; The order that merges the sorted runs of that length in pairs. A tie goes to the first of a pair.
(def $merge_runs Indices ((keys : Vec 't) (length : Integer))
  (let ((n (size keys))
        (is_first (lam (pair : Tuple Integer Integer)
          (not ($precedes (index (get$2$2 pair) keys) (index (get$1$2 pair) keys)))))
        (blocks (build ($ceiling n ($block)) (lam block
          (let ((done (mod (* block ($block)) (* 2 length)))
                (start (- (* block ($block)) done))
                (middle (min n (+ start length)))
                (end (min n (+ middle length)))
                (from_first ($bisect (lam k (call is_first (+ start k) (+ middle (- done (+ k 1)))))
                                     (max 0 (- done (- end middle)))
                                     (min done (- middle start)))))
            (scan (lam ((_ i j) _)
                    (if (&& (< i middle) (|| (>= j end) (call is_first i j))) (tuple i (+ i 1) j) (tuple j i (+ j 1))))
                  (tuple 0 (+ start from_first) (+ middle (- done from_first)))
                  (range ($block))))))))
    (build n (lam k (get$1$3 (index (mod k ($block)) (index (/ k ($block)) blocks)))))))

(def $argsort Indices (keys : Vec 't)
  (let (order ($sort_runs keys ($block)))
    (get$2$3 (while (lam (length _ _) (< length (size keys)))
               (lam (length order sorted)
                 (let (moves ($merge_runs sorted length))
                   (tuple (* 2 length) (gather order moves) (gather sorted moves))))
               (tuple ($block) order (gather keys order))))))

(def argsort Indices (v : Vector) ($argsort (stop_gradient v)))
(def argsort Indices (v : Indices) ($argsort v))
(def sort Vector (v : Vector) (gather v (argsort v)))
(def sort Indices (v : Indices) (gather v (argsort v)))

; A pose is a position and a unit quaternion, which is stored as Eigen does: x, y, z, w.
(import "linalg.ks")

(deftype Quaternion (Record (v : Vec Float) (w : Float)))

(def quaternion Quaternion (q : Vec Float) (assert (== (size q) 4) (Quaternion (slice 0 3 q) (index 3 q))))
(def conjugate Quaternion (q : Quaternion) (Quaternion (- (.v q)) (.w q)))

(def product Quaternion ((a : Quaternion) (b : Quaternion))
  (Quaternion (+ (* (.w a) (.v b)) (* (.w b) (.v a)) (cross (.v a) (.v b)))
              (- (* (.w a) (.w b)) (dot (.v a) (.v b)))))

(def rotate (Vec Float) ((q : Quaternion) (p : Vec Float))
  (let (t (* 2.0 (cross (.v q) p)))
    (+ p (* (.w q) t) (cross (.v q) t))))

; How far pose b, seen from pose a, is from the measured `shift` and `turn`. `weight` is the information's square root.
(def edge (Vec Float) ((pa : Vec Float) (qa : Vec Float) (pb : Vec Float) (qb : Vec Float)
                       (shift : Vec Float) (turn : Vec Float) (weight : Tensor 2 Float))
  (let ((back (conjugate (quaternion qa)))
        (miss (product (quaternion turn) (conjugate (product back (quaternion qb))))))
    (mul weight (concat (- (rotate back (- pb pa)) shift) (* 2.0 (.v miss))))))

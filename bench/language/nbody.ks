; One step of n bodies, with a 3-vector spelt in three ways. Each takes and gives matrices with a row for each body.
(deftype Rows (Tensor 2 Float))
(deftype Triple (Tuple Float Float Float))
(deftype Point (Record (x : Float) (y : Float) (z : Float)))

(def - Triple ((a : Triple) (b : Triple)) (ts_add a (ts_neg b)))
(def - Point ((a : Point) (b : Point)) (ts_add a (ts_neg b)))

(def step (Vec 'v) ((positions : Vec 'v) (velocities : Vec 'v) (masses : Vec Float))
  (build (size positions) (lam i
    (let (pull (sumbuild (size positions) (lam j
           (let ((gap (- (index j positions) (index i positions)))
                 (square (+ (ts_dot gap gap) 0.01)))
             (ts_scale (/ (index j masses) (* square (sqrt square))) gap)))))
      (ts_add (index i positions) (ts_scale 0.01 (ts_add (index i velocities) (ts_scale 0.01 pull))))))))

(def through Rows ((make : Lam Triple 'v) (read : Lam 'v Triple) (p : Rows) (v : Rows) (masses : Vec Float))
  (let ((unpack (lam (m : Rows)
          (build (size masses) (lam i (call make (index (tuple i 0) m) (index (tuple i 1) m) (index (tuple i 2) m))))))
        (moved (step (call unpack p) (call unpack v) masses)))
    (build (tuple (size masses) 3) (lam (i k) (index k (Vec_init (call read (index i moved))))))))

(def as_tuples Rows ((p : Rows) (v : Rows) (masses : Vec Float)) (through (lam t t) (lam t t) p v masses))

(def as_records Rows ((p : Rows) (v : Rows) (masses : Vec Float))
  (through (lam t (Point t)) (lam (x y z) (tuple x y z)) p v masses))

(def as_vecs Rows ((p : Rows) (v : Rows) (masses : Vec Float))
  (through (lam t (Vec_init t)) (lam u (tuple (index 0 u) (index 1 u) (index 2 u))) p v masses))

; Functions of shared parameters and one sample.
(def layer (Vec Float) ((w : Tensor 2 Float) (x : Vec Float))
  (map (lam (y : Float) (tanh y)) (mul w x)))

(def softmax (Vec Float) ((w : Vec Float) (x : Vec Float))
  (let ((top (max x))
        (e (build (size x) (lam (i : Integer) (* (index i w) (exp (- (index i x) top)))))))
    (ts_scale (/ 1.0 (sum e)) e)))

(def distance Float ((w : Vec Float) (x : Vec Float))
  (sqrt (sumbuild (size x) (lam (i : Integer) (pow (- (index i x) (index i w)) 2)))))

; The same over a batch, as one would write them without vmap.
(def all_layer (Vec (Vec Float)) ((w : Tensor 2 Float) (xs : Vec (Vec Float))) (map (lam x (layer w x)) xs))
(def all_softmax (Vec (Vec Float)) ((w : Vec Float) (xs : Vec (Vec Float))) (map (lam x (softmax w x)) xs))
(def all_distance (Vec Float) ((w : Vec Float) (xs : Vec (Vec Float))) (map (lam x (distance w x)) xs))

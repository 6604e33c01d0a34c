; Weighs sines.
(def waves (Vec Float) ((k : Float) (w : Vec Float) (x : Vec Float))
  (map2 (lam (pair : Tuple Float Float) (mul (mul k (get$1$2 pair)) (sin (get$2$2 pair)))) w x))

(def layer (Vec Float) ((m : Tensor 2 Float) (x : Vec Float))
  (map (lam (y : Float) (tanh y)) (mul m x)))

(def energy Float ((table : Vec Float) (keys : Vec Integer))
  (sum (map (lam (key : Integer) (pow (index key table) 3)) keys)))

(def roots (Tuple (Vec Float) (Tuple (Vec Float) Integer)) (x : Vec Float)
  (tuple (map (lam (y : Float) (mul y y)) x) (tuple (map (lam (y : Float) (sqrt y)) x) (imax x))))

(def squared-rows (Vec (Vec Float)) (rows : Vec (Vec Float))
  (map (lam (row : Vec Float) (map (lam (x : Float) (mul x x)) row)) rows))

(def tagged (Tuple String Bool (Vec (Tuple Float Bool)))
    ((tag : String) (items : Vec (Tuple Float Bool)) (units : Vec (Tuple)) (flag : Bool))
  (tuple tag (or flag (eq (size units) 2)) items))

(def ramp (Vec Float) ((n : Integer) (x : Vec Float))
  (build (add n (div (size x) 2)) (lam (i : Integer) (mul (to_float i) (sum x)))))

(def counted (Vec Float) (x : Vec Float)
  (constVec (to_integer (index 0 x)) (index 1 x)))

(def same Float (x : Float) x)
(def same Integer (x : Integer) x)

(def ragged_total Float (rows : Vec (Vec Float))
  (sum (map (lam (row : Vec Float) (sum row)) rows)))

(def chosen (Vec Float) ((mask : Vec Bool) (keys : Vec Integer) (x : Vec Float))
  (build (size x) (lam (i : Integer)
    (add (if (index i mask) (index i x) 0.0) (bool_to_float (eq (index i mask) (index (index i keys) mask)))))))

; Kolmogorov-Arnold networks from one number to one: each connection is a learnt curve, a sum of Gaussians.
(import "nn.ks")

; For each output and input, the heights of the Gaussians.
(deftype Curves (Tensor 3 Float))
(deftype Kan (Vec Curves))
; The same, and in each layer a matrix that takes the swish of the input.
(deftype KanWithBase (Vec (Tuple Curves (Tensor 2 Float))))

; The input is squashed into (-1, 1), over which the centres are evenly spaced.
(def gaussians (Vec Float) ((count : Integer) (x : Float))
  (let ((u (div x (add 1.0 (abs x))))
        (per_spacing (div (to_float (sub count 1)) 2.0)))
    (build count (lam (k : Integer)
      (let (distance (sub (mul (add u 1.0) per_spacing) (to_float k)))
        (exp (neg (mul distance distance))))))))

(def layer (Vec Float) ((curves : Curves) (x : Vec Float))
  (let (((outputs inputs count) (size curves))
        (basis (map (lam (input : Float) (gaussians count input)) x)))
    (assert (eq inputs (size x))
      (build outputs (lam (o : Integer)
        (sumbuild (tuple inputs count) (lam (at : Tuple Integer Integer)
          (let ((i k) at) (mul (index (tuple o i k) curves) (index k (index i basis)))))))))))

(def kan Float ((net : Kan) (x : Float))
  (index 0 (fold (lam (step : Tuple (Vec Float) Curves)
                   (let ((h curves) step) (layer curves h)))
                 (Vec_init x) net)))

(def kan Float ((net : KanWithBase) (x : Float))
  (index 0 (fold (lam (step : Tuple (Vec Float) (Tuple Curves (Tensor 2 Float)))
                   (let (((h weights) step)
                         ((curves base) weights))
                     (ts_add (layer curves h) (mul base (map (lam (z : Float) (swish z)) h)))))
                 (Vec_init x) net)))

(def predict (Vec Float) ((net : Kan) (xs : Vec Float))
  (map (lam (x : Float) (kan net x)) xs))

(def predict_with_base (Vec Float) ((net : KanWithBase) (xs : Vec Float))
  (map (lam (x : Float) (kan net x)) xs))

(def loss Float ((net : Kan) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (predict net xs) ys))

(def loss_with_base Float ((net : KanWithBase) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (predict_with_base net xs) ys))

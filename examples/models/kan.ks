; Kolmogorov-Arnold networks from one number to one: each connection is a learnt curve, a sum of Gaussians.
(import "nn.ks")

; For each output and input, the heights of the Gaussians.
(deftype Curves (Tensor 3 Float))
(deftype Kan (Vec Curves))
; The same, and in each layer a matrix that takes the swish of the input.
(deftype KanWithBase (Vec (Tuple Curves (Tensor 2 Float))))

; The input is squashed into (-1, 1), over which the centres are evenly spaced.
(def gaussians (Vec Float) ((count : Integer) (x : Float))
  (let ((u (/ x (+ 1.0 (abs x))))
        (per_spacing (/ (to_float (- count 1)) 2.0)))
    (build count (lam k
      (let (distance (- (* (+ u 1.0) per_spacing) (to_float k)))
        (exp (- (* distance distance))))))))

(def layer (Vec Float) ((curves : Curves) (x : Vec Float))
  (let (((outputs inputs count) (size curves))
        (basis (map (lam input (gaussians count input)) x)))
    (assert (== inputs (size x))
      (build outputs (lam o
        (sumbuild (tuple inputs count) (lam (i k) (* (index (tuple o i k) curves) (index k (index i basis))))))))))

(def kan Float ((net : Kan) (x : Float))
  (index 0 (fold (lam (h curves) (layer curves h)) (Vec_init x) net)))

(def kan Float ((net : KanWithBase) (x : Float))
  (index 0 (fold (lam (h (curves base)) (+ (layer curves h) (mul base (swish h)))) (Vec_init x) net)))

(def predict (Vec Float) ((net : Kan) (xs : Vec Float))
  (map (lam x (kan net x)) xs))

(def predict_with_base (Vec Float) ((net : KanWithBase) (xs : Vec Float))
  (map (lam x (kan net x)) xs))

(def loss Float ((net : Kan) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (predict net xs) ys))

(def loss_with_base Float ((net : KanWithBase) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (predict_with_base net xs) ys))

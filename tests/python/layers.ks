(import "nn.ks")

(def dense Rows ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (map (lam (row : Vec Float) (map (lam (z : Float) (tanh z)) (linear (tuple weight bias) row))) x))

(def by_rows Rows ((x : Rows) (weight : Rows))
  (map (lam (row : Vec Float)
         (exp (sumbuild (size row) (lam (k : Integer) (ts_scale (index k row) (index k weight))))))
       x))

(def twice Rows ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (dense (dense x weight bias) weight bias))

(def deep Rows ((x : Rows) (layers : Vec Linear))
  (fold (lam (step : Tuple Rows Linear) (let ((h layer) step) (dense h (get$1$2 layer) (get$2$2 layer)))) x layers))

; The second result has an infinite slope where a row of x is zero.
(def two (Tuple Rows (Vec Float)) ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (tuple (dense x weight bias) (map (lam (row : Vec Float) (sqrt (dot row row))) x)))

(def affine Rows ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (map (lam (row : Vec Float) (linear (tuple weight bias) row)) x))

(def thrifty Rows ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (checkpoint (dense x weight bias)))

(def loud Rows ((x : Rows) (weight : Tensor 2 Float) (bias : Vec Float))
  (if (eq (print "") 1) (dense x weight bias) x))

(def heads (Vec Rows) ((q : Vec Rows) (k : Vec Rows) (v : Vec Rows) (is_causal : Bool))
  (build (size q) (lam (h : Integer) (attention (index h q) (index h k) (index h v) is_causal))))

(def plain_attention Rows ((q : Rows) (k : Rows) (v : Rows))
  (map (lam (query : Vec Float)
         (let (weights (map (lam (key : Vec Float) (exp (dot query key))) k))
           (ts_scale (div 1.0 (sum weights))
                     (sumbuild (size k) (lam (j : Integer) (ts_scale (index j weights) (index j v)))))))
       q))

(def energy Float ((x : Rows) (layers : Vec Linear))
  (sum (map (lam row (dot row row)) (deep x layers))))

(def clipped Float (y : Float) y)
(def [rev clipped] Float ((y : Float) (dy : Float)) (min dy 2.0))

(def clipped_energy Float ((x : Rows) (layers : Vec Linear))
  (clipped (energy x layers)))

(def each_deep Rows ((x : Rows) (weights : Vec (Tensor 2 Float)))
  (map (lam row (fold (lam (h weight) (mul weight (tanh h))) row weights)) x))

; The layers of neural networks, for programs that say (import "nn.ks").
; Each takes one sample. A batch is a `map` or a `sumbuild` around the whole model.

(deftype Rows (Vec (Vec Float)))
; A weight with a row for each output, and a bias.
(deftype Linear (Tuple (Tensor 2 Float) (Vec Float)))
; A gain and a bias.
(deftype Norm (Tuple (Vec Float) (Vec Float)))
; A weight of (outputs, channels, height, width), and a bias.
(deftype Filters (Tuple (Tensor 4 Float) (Vec Float)))

(def rows Rows (m : Tensor 2 Float)
  (let ((height width) (size m))
    (build height (lam i (build width (lam j (index (tuple i j) m)))))))

; Far from 0 both are a rectifier, where their formulas would multiply an infinity by 0.
(def gelu Float (x : Float)
  (if (< (abs x) 1e3) (* 0.5 x (erfc (/ x (- (sqrt 2.0))))) (max x 0.0)))

(def swish Float (x : Float)
  (if (< (abs x) 1e3) (* x (sigmoid x)) (max x 0.0)))

(def gelu (Tensor 'n Float) (t : Tensor 'n Float) (map (lam x (gelu x)) t))
(def swish (Tensor 'n Float) (t : Tensor 'n Float) (map (lam x (swish x)) t))

(def linear (Vec Float) ((layer : Linear) (x : Vec Float))
  (let ((weight bias) layer)
    (+ (mul weight x) bias)))

; A point near the mean of a row, which is exact for a level one, and a unit in which its squares cannot overflow.
(def $centre_and_unit (Tuple Float Float) (x : Vec Float)
  (let ((low (if (== (size x) 0) 0.0 (min x)))
        (high (if (== (size x) 0) 0.0 (max x))))
    (stop_gradient (tuple (max low (min high (mean x))) (/ 1.0 (max 1.0 (- (* 0.5 high) (* 0.5 low))))))))

(def layer_norm (Vec Float) ((norm : Norm) (x : Vec Float))
  (let (((gain bias) norm)
        ((centre unit) ($centre_and_unit x))
        (near (* unit (- x centre)))
        (centred (- near (mean near)))
        (variance (/ (dot centred centred) (to_float (size x))))
        (scale (/ 1.0 (sqrt (+ variance (* 1e-5 unit unit))))))
    (+ (* scale centred gain) bias)))

(def softmax_rows Rows (scores : Rows)
  (map (lam row (softmax row)) scores))

(def mean_squared_error Float ((predictions : Vec Float) (targets : Vec Float))
  (let (errors (- predictions targets))
    (/ (dot errors errors) (to_float (size errors)))))

(def cross_entropy Float ((logits : Vec Float) (target : Integer))
  (let ((gaps (- logits ($exp_shift logits)))
        (gap (index target gaps))
        ((head tail outweighs) ($log_total gaps)))
    ; Slopes of 1 and -1 would swamp that of the tail before they cancelled.
    (+ (if (and outweighs (== gap 0.0)) 0.0 (- head gap)) tail)))

; Each query's average of the values, weighted by how well it matches their keys. If it is causal, query i sees the
; keys up to i.
(def attention Rows ((queries : Rows) (keys : Rows) (values : Rows) (is_causal : Bool))
  (let ((count ($same_size (size keys) (size values)))
        (width (size (index 0 values))))
    (build (size queries) (lam i
      (let ((query (index i queries))
            (scale (/ 1.0 (sqrt (to_float (size query)))))
            (shares (softmax (build count (lam j
              (if (and is_causal (> j i)) (- (inf)) (* scale (dot query (index j keys))))))))
            ; A value that the query does not see may be anything, so its weight is a constant 0 that guards it.
            (weights (build count (lam j (if (and is_causal (> j i)) 0.0 (index j shares))))))
        (build width (lam d
          (sumbuild count (lam j ($guarded_mul (index j weights) (index d (index j values))))))))))))

(def $columns Rows ((start : Integer) (count : Integer) (m : Rows))
  (map (lam row (slice start count row)) m))

; Each row of `tokens` is a query, a key and a value of one width, which the heads share out equally.
(def self_attention Rows ((heads : Integer) (tokens : Rows) (is_causal : Bool))
  (let ((whole (size (index 0 tokens)))
        (part (/ whole (* 3 heads)))
        (width (/ ($same_size whole (* 3 heads part)) 3))
        (by_head (build heads (lam h
          (attention ($columns (* h part) part tokens)
                     ($columns (+ width (* h part)) part tokens)
                     ($columns (+ (* 2 width) (* h part)) part tokens)
                     is_causal)))))
    (build (size tokens) (lam i
      (reshape (* heads part) (build (tuple heads part) (lam (h d) (index d (index i (index h by_head))))))))))

; An image is (channels, height, width). It is not padded.
(def conv2d (Tensor 3 Float) ((filters : Filters) (stride : Integer) (image : Tensor 3 Float))
  (let (((weight bias) filters)
        ((outputs inputs filter_height filter_width) (size weight))
        ((channels height width) (size image))
        (window (tuple ($same_size inputs channels) filter_height filter_width)))
    (build (tuple ($same_size outputs (size bias))
                  (/ (+ (- height filter_height) stride) stride)
                  (/ (+ (- width filter_width) stride) stride))
      (lam (o y x)
        (+ (index o bias)
           (sumbuild window (lam (c dy dx)
             (* (index (tuple o c dy dx) weight)
                (index (tuple c (+ (* stride y) dy) (+ (* stride x) dx)) image)))))))))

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
    (build height (lam (i : Integer)
      (build width (lam (j : Integer) (index (tuple i j) m)))))))

; Far from 0 both are a rectifier, where their formulas would multiply an infinity by 0.
(def gelu Float (x : Float)
  (if (lt (abs x) 1e3) (mul (mul 0.5 x) (erfc (div x (neg (sqrt 2.0))))) (max x 0.0)))

(def swish Float (x : Float)
  (if (lt (abs x) 1e3) (mul x (sigmoid x)) (max x 0.0)))

(def linear (Vec Float) ((layer : Linear) (x : Vec Float))
  (let ((weight bias) layer)
    (ts_add (mul weight x) bias)))

; A point near the mean of a row, which is exact for a level one, and a unit in which its squares cannot overflow.
(def $centre_and_unit (Tuple Float Float) (x : Vec Float)
  (let ((low (if (eq (size x) 0) 0.0 (min x)))
        (high (if (eq (size x) 0) 0.0 (max x))))
    (stop_gradient (tuple (max low (min high (mean x)))
                          (div 1.0 (max 1.0 (sub (mul 0.5 high) (mul 0.5 low))))))))

(def layer_norm (Vec Float) ((norm : Norm) (x : Vec Float))
  (let (((gain bias) norm)
        ((centre unit) ($centre_and_unit x))
        (near (mul unit (sub x centre)))
        (centred (sub near (mean near)))
        (variance (div (dot centred centred) (to_float (size x))))
        (scale (div 1.0 (sqrt (add variance (mul (mul 1e-5 unit) unit))))))
    (ts_add (map2 (lam (pair : Tuple Float Float) (mul pair)) (mul scale centred) gain) bias)))

(def softmax_rows Rows (scores : Rows)
  (map (lam (row : Vec Float) (softmax row)) scores))

(def mean_squared_error Float ((predictions : Vec Float) (targets : Vec Float))
  (let (errors (sub predictions targets))
    (div (dot errors errors) (to_float (size errors)))))

(def cross_entropy Float ((logits : Vec Float) (target : Integer))
  (let ((gaps (sub logits ($exp_shift logits)))
        (gap (index target gaps))
        ((head tail outweighs) ($log_total gaps)))
    ; Slopes of 1 and -1 would swamp that of the tail before they cancelled.
    (add (if (and outweighs (eq gap 0.0)) 0.0 (sub head gap)) tail)))

; Each query's average of the values, weighted by how well it matches their keys. If it is causal, query i sees the
; keys up to i.
(def attention Rows ((queries : Rows) (keys : Rows) (values : Rows) (is_causal : Bool))
  (let ((count ($same_size (size keys) (size values)))
        (width (size (index 0 values))))
    (build (size queries) (lam (i : Integer)
      (let ((query (index i queries))
            (scale (div 1.0 (sqrt (to_float (size query)))))
            (shares (softmax (build count (lam (j : Integer)
              (if (and is_causal (gt j i))
                  (div -1.0 0.0)
                  (mul scale (dot query (index j keys))))))))
            ; A value that the query does not see may be anything, so its weight is a constant 0 that guards it.
            (weights (build count (lam (j : Integer) (if (and is_causal (gt j i)) 0.0 (index j shares))))))
        (build width (lam (d : Integer)
          (sumbuild count (lam (j : Integer) ($guarded_mul (index j weights) (index d (index j values))))))))))))

(def $columns Rows ((start : Integer) (count : Integer) (m : Rows))
  (map (lam (row : Vec Float) (slice start count row)) m))

; Each row of `tokens` is a query, a key and a value of one width, which the heads share out equally.
(def self_attention Rows ((heads : Integer) (tokens : Rows) (is_causal : Bool))
  (let ((whole (size (index 0 tokens)))
        (part (div whole (mul 3 heads)))
        (width (div ($same_size whole (mul 3 (mul heads part))) 3))
        (by_head (build heads (lam (h : Integer)
          (attention ($columns (mul h part) part tokens)
                     ($columns (add width (mul h part)) part tokens)
                     ($columns (add (mul 2 width) (mul h part)) part tokens)
                     is_causal)))))
    (build (size tokens) (lam (i : Integer)
      (reshape (mul heads part) (build (tuple heads part) (lam (at : Tuple Integer Integer)
        (let ((h d) at) (index d (index i (index h by_head)))))))))))

; An image is (channels, height, width). It is not padded.
(def conv2d (Tensor 3 Float) ((filters : Filters) (stride : Integer) (image : Tensor 3 Float))
  (let (((weight bias) filters)
        ((outputs inputs filter_height filter_width) (size weight))
        ((channels height width) (size image))
        (window (tuple ($same_size inputs channels) filter_height filter_width)))
    (build (tuple ($same_size outputs (size bias))
                  (div (add (sub height filter_height) stride) stride)
                  (div (add (sub width filter_width) stride) stride))
      (lam (at : Tuple Integer Integer Integer)
        (let ((o y x) at)
          (add (index o bias)
               (sumbuild window (lam (offset : Tuple Integer Integer Integer)
                 (let ((c dy dx) offset)
                   (mul (index (tuple o c dy dx) weight)
                        (index (tuple c (add (mul stride y) dy) (add (mul stride x) dx)) image)))))))))))

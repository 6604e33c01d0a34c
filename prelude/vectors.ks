; Functions of a Vec Float.

(deftype Vector (Vec Float))

(def mul Vector ((k : Float) (v : Vector)) (* k v))
(def mymul Vector ((k : Float) (v : Vector)) (* k v))
(def sub Vector ((u : Vector) (v : Vector)) (- u v))
(def sub Vector ((v : Vector) (k : Float)) (- v k))
(def exp Vector (v : Vector) (map (lam x (exp x)) v))

(def dot Float ((u : Vector) (v : Vector))
  (sumbuild ($same_size (size u) (size v)) (lam i (* (index i u) (index i v)))))

(def mean Float (v : Vector) (/ (sum v) (to_float (size v))))

; What to subtract from each element so that no exp overflows: the largest one.
; Any constant gives the same result, so no derivative needs to flow through it.
; Subtracting an infinity from itself would give NaN, so then we subtract nothing.
(def $exp_shift Float (v : Vector)
  (if (== (size v) 0)
      0.0
      (let (top (stop_gradient (max v)))
        (if (is_finite top) top 0.0))))

; Where one term outweighs all the others, adding them to it would lose their digits, and those of the slopes. So the
; functions below sum them apart. This gives the total of the largest terms, which are 1 each, and that of the rest.
(def $top_and_rest (Tuple Float Float) (terms : Vector)
  (sum (map (lam term (if (== term 1.0) (tuple term 0.0) (tuple 0.0 term))) terms)))

; The log of the sum of the exponentials, for elements up to 0, as two terms to add. If the largest element outweighs
; the others then the first term is that element, whose second derivative is exactly 0, and the Bool is true.
(def $log_total (Tuple Float Float Bool) (gaps : Vector)
  (let (((top rest) ($top_and_rest (exp gaps)))
        (largest (sum (map (lam gap (if (== gap 0.0) gap 0.0)) gaps)))
        (outweighs (and (== top 1.0) (< rest 1.0))))
    (tuple (if outweighs largest 0.0)
           (log1p (if outweighs (/ rest top) (+ (- top 1.0) rest)))
           outweighs)))

(def logsumexp Float (v : Vector)
  (let ((shift ($exp_shift v))
        ((head tail _) ($log_total (- v shift))))
    (+ shift head tail)))

(def log_softmax Vector (v : Vector)
  (let ((gaps (- v ($exp_shift v)))
        ((head tail outweighs) ($log_total gaps)))
    ; Slopes of 1 and -1 would swamp that of the tail before they cancelled.
    (map (lam gap (- (if (and outweighs (== gap 0.0)) 0.0 (- gap head)) tail)) gaps)))

(def softmax Vector (v : Vector)
  (let ((weights (exp (- v ($exp_shift v))))
        ((top rest) ($top_and_rest weights))
        (total (+ top rest))
        (scale (/ 1.0 total))
        (top_share (- 1.0 (* rest scale))))
    (map (lam weight (if (> weight (* 0.5 total)) top_share (* weight scale))) weights)))

; Functions of a Vec Float.

(deftype Vector (Vec Float))

(def mul Vector ((k : Float) (v : Vector)) (* k v))
(def mymul Vector ((k : Float) (v : Vector)) (* k v))
(def sub Vector ((u : Vector) (v : Vector)) (- u v))
(def sub Vector ((v : Vector) (k : Float)) (- v k))
(def exp Vector (v : Vector) (map (lam x (exp x)) v))

(def dot Float ((u : Vec Float) (v : Vec Float))
  (sumbuild ($same_size (size u) (size v)) (lam i (* (index i u) (index i v)))))

(def mean Float (v : Vec Float)
  (div (sum v) (to_float (size v))))

; What to subtract from each element so that no exp overflows: the largest one.
; Any constant gives the same result, so no derivative needs to flow through it.
; Subtracting an infinity from itself would give NaN, so then we subtract nothing.
(def $exp_shift Float (v : Vec Float)
  (if (eq (size v) 0)
      0.0
      (let (top (stop_gradient (max v)))
        (if (is_finite top) top 0.0))))

; Where one term outweighs all the others, adding them to it would lose their digits, and those of the slopes. So the
; functions below sum them apart. This gives the total of the largest terms, which are 1 each, and that of the rest.
(def $top_and_rest (Tuple Float Float) (terms : Vec Float)
  (sum (map (lam term (if (eq term 1.0) (tuple term 0.0) (tuple 0.0 term))) terms)))

; The log of the sum of the exponentials, for elements up to 0, as two terms to add. If the largest element outweighs
; the others then the first term is that element, whose second derivative is exactly 0, and the Bool is true.
(def $log_total (Tuple Float Float Bool) (gaps : Vec Float)
  (let (((top rest) ($top_and_rest (exp gaps)))
        (largest (sum (map (lam gap (if (eq gap 0.0) gap 0.0)) gaps)))
        (outweighs (and (eq top 1.0) (lt rest 1.0))))
    (tuple (if outweighs largest 0.0)
           (log1p (if outweighs (div rest top) (add (sub top 1.0) rest)))
           outweighs)))

(def logsumexp Float (v : Vec Float)
  (let ((shift ($exp_shift v))
        ((head tail _) ($log_total (sub v shift))))
    (add (add shift head) tail)))

(def log_softmax Vector (v : Vector)
  (let ((gaps (- v ($exp_shift v)))
        ((head tail outweighs) ($log_total gaps)))
    ; Slopes of 1 and -1 would swamp that of the tail before they cancelled.
    (map (lam gap (- (if (and outweighs (== gap 0.0)) 0.0 (- gap head)) tail)) gaps)))

(def softmax (Vec Float) (v : Vec Float)
  (let ((weights (exp (sub v ($exp_shift v))))
        ((top rest) ($top_and_rest weights))
        (total (add top rest))
        (top_share (sub 1.0 (div rest total))))
    (map (lam weight (if (gt weight (mul 0.5 total)) top_share (div weight total))) weights)))

; Work along short rows, whose length comes with the arguments or is a constant. The suite defines `width`.

(deftype Rows (Vec (Vec Float)))

(def $fixed Rows (x : Rows)
  (map (lam (row : Vec Float) (build (width) (lam (j : Integer) (index j row)))) x))

(def softmaxes Rows (x : Rows)
  (map (lam (row : Vec Float) (softmax row)) x))

(def normalize Rows (x : Rows)
  (map (lam (row : Vec Float) (mul (div 1.0 (sqrt (add 1e-6 (dot row row)))) row)) x))

(def dots (Vec Float) ((x : Rows) (y : Rows))
  (build (size x) (lam (i : Integer) (dot (index i x) (index i y)))))

(def fixed_softmaxes Rows (x : Rows) (softmaxes ($fixed x)))
(def fixed_normalize Rows (x : Rows) (normalize ($fixed x)))
(def fixed_dots (Vec Float) ((x : Rows) (y : Rows)) (dots ($fixed x) ($fixed y)))

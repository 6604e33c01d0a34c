; Work along rows, which the suite gives of unequal and of equal lengths.

(deftype Rows (Vec (Vec Float)))

(def elementwise Rows (x : Rows)
  (map (lam (row : Vec Float) (map (lam (v : Float) (mul v (tanh v))) row)) x))

(def norms (Vec Float) (x : Rows)
  (map (lam (row : Vec Float) (sqrt (dot row row))) x))

(def softmaxes Rows (x : Rows)
  (map (lam (row : Vec Float) (softmax row)) x))

; norm_of_sum.ks
(def plus (Vec Float) ((a : Vec Float) (b : Vec Float))
  (+ a b))

(def norm Float (s : Vec Float)
  (sqrt (dot s s)))

(def norm_of_sum Float ((a : Vec Float) (b : Vec Float))
  (norm (plus a b)))

(def gaps (Vec Float) ((a : Vec Float) (b : Vec Float) (targets : Vec Float) (scale : Float))
  (assert (> (index 0 b) 0.0)
    (- (* scale (sum b) a a) targets)))

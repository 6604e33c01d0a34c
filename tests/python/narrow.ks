(import "nn.ks")

(def norms Rows ((x : Rows) (gain : Vec Float) (bias : Vec Float))
  (map (lam (row : Vec Float) (layer_norm (tuple gain bias) row)) x))

; Each row takes a lane.
(def decays Rows (x : Rows)
  (map (lam (row : Vec Float)
         (scan (lam (step : Tuple Float Float) (add (mul 0.5 (get$1$2 step)) (get$2$2 step))) 0.0 row))
       x))

(def scaled (Vec Float) ((x : Vec Float) (k : Float))
  (ts_scale k x))

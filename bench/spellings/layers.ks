; A network for each sample, as a fold over a range that looks each layer up, or over the layers themselves.
(import "nn.ks")

(def $activate (Vec Float) ((layer : Linear) (h : Vec Float))
  (map (lam (z : Float) (tanh z)) (linear layer h)))

(def looked_up Float ((layers : Vec Linear) (samples : Rows))
  (sum (map (lam (x : Vec Float)
              (sum (fold (lam (step : Tuple (Vec Float) Integer)
                           (let ((h k) step) ($activate (index k layers) h)))
                         x (build (size layers) (lam (k : Integer) k)))))
            samples)))

(def folded Float ((layers : Vec Linear) (samples : Rows))
  (sum (map (lam (x : Vec Float)
              (sum (fold (lam (step : Tuple (Vec Float) Linear)
                           (let ((h layer) step) ($activate layer h)))
                         x layers)))
            samples)))

; A multi-layer perceptron from one number to one, of any depth and widths.
(import "nn.ks")

; The hidden layers, and the last.
(deftype Mlp (Tuple (Vec Linear) Linear))

(def mlp Float ((net : Mlp) (x : Float))
  (let (((hidden last) net)
        (features (fold (lam (h layer) (tanh (linear layer h))) (Vec_init x) hidden)))
    (index 0 (linear last features))))

(def predict (Vec Float) ((net : Mlp) (xs : Vec Float))
  (map (lam x (mlp net x)) xs))

(def loss Float ((net : Mlp) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (predict net xs) ys))

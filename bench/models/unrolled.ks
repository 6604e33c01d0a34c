; The MLP and the KANs of examples/models, with an argument for each tensor of weights and no fold.
(import "../../examples/models/kan.ks")

(deftype Matrix (Tensor 2 Float))
(deftype Numbers (Vec Float))

(def mlp_predict Numbers
    ((w1 : Matrix) (w2 : Matrix) (b1 : Numbers) (b2 : Numbers) (w3 : Matrix) (b3 : Numbers) (xs : Numbers))
  (map (lam x (index 0 (+ (mul w3 (tanh (+ (mul w2 (tanh (+ (mul w1 (Vec_init x)) b1))) b2))) b3))) xs))

(def mlp_loss Float ((w1 : Matrix) (w2 : Matrix) (b1 : Numbers) (b2 : Numbers) (w3 : Matrix) (b3 : Numbers)
                     (xs : Numbers) (ys : Numbers))
  (mean_squared_error (mlp_predict w1 w2 b1 b2 w3 b3 xs) ys))

(def kan_predict Numbers ((c1 : Curves) (c2 : Curves) (c3 : Curves) (xs : Numbers))
  (map (lam x (index 0 (layer c3 (layer c2 (layer c1 (Vec_init x)))))) xs))

(def kan_loss Float ((c1 : Curves) (c2 : Curves) (c3 : Curves) (xs : Numbers) (ys : Numbers))
  (mean_squared_error (kan_predict c1 c2 c3 xs) ys))

(def with_base Numbers ((curves : Curves) (base : Matrix) (x : Numbers))
  (+ (layer curves x) (mul base (swish x))))

(def kan_with_base_predict Numbers
    ((c1 : Curves) (c2 : Curves) (c3 : Curves) (b1 : Matrix) (b2 : Matrix) (b3 : Matrix) (xs : Numbers))
  (map (lam x (index 0 (with_base c3 b3 (with_base c2 b2 (with_base c1 b1 (Vec_init x)))))) xs))

(def kan_with_base_loss Float ((c1 : Curves) (c2 : Curves) (c3 : Curves) (b1 : Matrix) (b2 : Matrix) (b3 : Matrix)
                               (xs : Numbers) (ys : Numbers))
  (mean_squared_error (kan_with_base_predict c1 c2 c3 b1 b2 b3 xs) ys))

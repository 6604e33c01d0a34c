; The MLP and the KANs of examples/models, with their three layers in a tuple, so that C++ can pass each as a view.
(import "../../examples/models/kan.ks")

(deftype Layers (Tuple Linear Linear Linear))
(deftype KanLayers (Tuple Curves Curves Curves))
(deftype WithBase (Tuple Curves (Tensor 2 Float)))
(deftype KanLayersWithBase (Tuple WithBase WithBase WithBase))

(def hidden (Vec Float) ((weights : Linear) (x : Vec Float))
  (map (lam (z : Float) (tanh z)) (linear weights x)))

(def layer (Vec Float) ((weights : WithBase) (x : Vec Float))
  (let ((curves base) weights)
    (ts_add (layer curves x) (mul base (map (lam (z : Float) (swish z)) x)))))

(def mlp_predict (Vec Float) ((net : Layers) (xs : Vec Float))
  (let ((a b c) net)
    (map (lam (x : Float) (index 0 (linear c (hidden b (hidden a (Vec_init x)))))) xs)))

(def kan_predict (Vec Float) ((net : KanLayers) (xs : Vec Float))
  (let ((a b c) net)
    (map (lam (x : Float) (index 0 (layer c (layer b (layer a (Vec_init x)))))) xs)))

(def kan_with_base_predict (Vec Float) ((net : KanLayersWithBase) (xs : Vec Float))
  (let ((a b c) net)
    (map (lam (x : Float) (index 0 (layer c (layer b (layer a (Vec_init x)))))) xs)))

(def mlp_loss Float ((net : Layers) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (mlp_predict net xs) ys))

(def kan_loss Float ((net : KanLayers) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (kan_predict net xs) ys))

(def kan_with_base_loss Float ((net : KanLayersWithBase) (xs : Vec Float) (ys : Vec Float))
  (mean_squared_error (kan_with_base_predict net xs) ys))

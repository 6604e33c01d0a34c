; A stack of pre-norm transformer blocks, which the GPT and the ViT share.
(import "nn.ks")

; For attention: its norm, the queries, keys and values, and its output. For the perceptron: its norm and two layers.
(deftype Block (Tuple Norm Linear Linear Norm Linear Linear))

(def block Rows ((weights : Block) (heads : Integer) (is_causal : Bool) (tokens : Rows))
  (let (((attention_norm inputs output mlp_norm up down) weights)
        (projected (map (lam (x : Vec Float) (linear inputs (layer_norm attention_norm x))) tokens)))
    (map2 (lam (pair : Tuple (Vec Float) (Vec Float))
            (let (((token attended) pair)
                  (x (ts_add token (linear output attended)))
                  (hidden (map (lam (z : Float) (gelu z)) (linear up (layer_norm mlp_norm x)))))
              (ts_add x (linear down hidden))))
          tokens (self_attention heads projected is_causal))))

(def transformer Rows ((blocks : Vec Block) (heads : Integer) (is_causal : Bool) (tokens : Rows))
  (fold (lam (step : Tuple Rows Block)
          (let ((state weights) step) (block weights heads is_causal state)))
        tokens blocks))

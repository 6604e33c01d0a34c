; A stack of pre-norm transformer blocks, which the GPT and the ViT share.
(import "nn.ks")

; For attention: its norm, the queries, keys and values, and its output. For the perceptron: its norm and two layers.
(deftype Block (Tuple Norm Linear Linear Norm Linear Linear))

(def block Rows ((weights : Block) (heads : Integer) (is_causal : Bool) (tokens : Rows))
  (let (((attention_norm inputs output mlp_norm up down) weights)
        (projected (map (lam x (linear inputs (layer_norm attention_norm x))) tokens)))
    (map2 (lam (token attended)
            (let ((x (+ token (linear output attended)))
                  (hidden (gelu (linear up (layer_norm mlp_norm x)))))
              (+ x (linear down hidden))))
          tokens (self_attention heads projected is_causal))))

(def transformer Rows ((blocks : Vec Block) (heads : Integer) (is_causal : Bool) (tokens : Rows))
  (fold (lam (state weights) (block weights heads is_causal state)) tokens blocks))

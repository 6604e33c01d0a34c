; A GPT that predicts the next character. Its depth, width, vocabulary and context are the sizes of its weights.
(import "transformer.ks")

; The embeddings of tokens and of positions, the blocks, the last norm, and the layer that gives the logits.
(deftype Gpt (Tuple (Tensor 2 Float) (Tensor 2 Float) (Vec Block) Norm Linear))

; Row i scores each token as the one that follows the first i + 1.
(def logits Rows ((net : Gpt) (heads : Integer) (tokens : Vec Integer))
  (let (((of_token of_position blocks norm head) net)
        (embedded (+ (gather of_token tokens) (gather of_position (range (size tokens))))))
    (map (lam x (linear head (layer_norm norm x))) (transformer blocks heads true (rows embedded)))))

; Each row of the batch is a piece of text, one token longer than the context.
(def loss Float ((net : Gpt) (heads : Integer) (batch : Tensor 2 Integer))
  (let (((pieces length) (size batch))
        (context (- length 1)))
    (/ (sumbuild pieces (lam p
         (let (scores (logits net heads (build context (lam i (index (tuple p i) batch)))))
           (sumbuild context (lam i (cross_entropy (index i scores) (index (tuple p (+ i 1)) batch)))))))
       (to_float (* pieces context)))))

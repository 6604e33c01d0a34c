; A vision transformer. Tiny, small and base differ only in the sizes of their weights and the number of heads.
(import "transformer.ks")

; The filters that embed a patch, the class token, the embeddings of positions, the blocks, the last norm, and the
; layer that gives the logits.
(deftype Vit (Tuple Filters (Vec Float) (Tensor 2 Float) (Vec Block) Norm Linear))

(def embed_patches Rows ((filters : Filters) (image : Tensor 3 Float))
  (let ((side (get$4$4 (size (get$1$2 filters))))
        (embedded (conv2d filters side image))
        ((width down across) (size embedded)))
    (rows (transpose (reshape (tuple width (* down across)) embedded)))))

(def vit (Vec Float) ((net : Vit) (heads : Integer) (image : Tensor 3 Float))
  (let (((filters class_token of_position blocks norm head) net)
        (tokens (ts_add (concat (Vec_init class_token) (embed_patches filters image)) (rows of_position))))
    (linear head (layer_norm norm (index 0 (transformer blocks heads false tokens))))))

(def classify Rows ((net : Vit) (heads : Integer) (images : Vec (Tensor 3 Float)))
  (map (lam image (vit net heads image)) images))

(def loss Float ((net : Vit) (heads : Integer) (images : Vec (Tensor 3 Float)) (labels : Vec Integer))
  (mean (map2 (lam (scores label) (cross_entropy scores label)) (classify net heads images) labels)))

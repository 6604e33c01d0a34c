; Attention under masks other than the causal one.
(import "nn.ks")

(def attend Rows ((q : Rows) (k : Rows) (v : Rows) (sees : Lam (Tuple Integer Integer) Bool))
  (build (size q) (lam i
    (let (shares (softmax (build (size k) (lam j
           (if (call sees i j) (* 0.125 (dot (index i q) (index j k))) (- (inf)))))))
      (build (size (index 0 v)) (lam d (sumbuild (size k) (lam j (* (index j shares) (index d (index j v)))))))))))

(def windowed Rows ((q : Rows) (k : Rows) (v : Rows) (reach : Integer))
  (attend q k v (lam (i j) (and (<= j i) (> j (- i reach))))))

(def masked Rows ((q : Rows) (k : Rows) (v : Rows) (mask : Tensor 2 Bool))
  (attend q k v (lam (i j) (index (tuple i j) mask))))

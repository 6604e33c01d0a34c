; A batch of small systems, whose size shows only when it runs.
(import "linalg.ks")

(def solve_each (Vec (Vec Float)) ((a : Vec (Tensor 2 Float)) (b : Vec (Vec Float))) (map2 (lam pair (solve pair)) a b))

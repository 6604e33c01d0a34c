; flags: --float 64
; One function for each way of mapping loops to threads, with its gradient, at sizes that give teams of every width.
(deftype V (Vec Float))
(deftype M (Vec (Vec Float)))

(def noise Float (seed : Integer) (sub ($ranhashdoub seed) 0.4))
(def vector V ((n : Integer) (seed : Integer)) (build n (lam (i : Integer) (noise (add seed i)))))
(def rows M ((r : Integer) (c : Integer)) (build r (lam (i : Integer) (vector c (mul 1000 i)))))
(def weighed Float (v : V) (dot v (vector (size v) 77)))
(def weighed Float (m : M) (weighed (map (lam (row : V) (weighed row)) m)))

; Reductions of each row into scratch space, and a gain that every row adds to.
(def layer_norm Float ((m : M) (gain : V))
  (weighed (map (lam (row : V)
                  (let ((centred (sub row (mean row)))
                        (spread (sqrt (add 0.1 (dot centred centred)))))
                    (softmax (map2 (lam (p : Tuple Float Float) (div (mul p) spread)) centred gain))))
                m)))

; A tensor that each row carries through a sequential loop.
(def smoothed Float ((m : M) (rates : V))
  (weighed (map (lam (row : V)
                  (fold (lam (s : Tuple V Float)
                          (let (((state rate) s) (n (size state)))
                            (build n (lam (j : Integer)
                              (tanh (add (index j state) (mul rate (index (mod (add j 1) n) state))))))))
                        row
                        (slice 0 (min 3 (size rates)) rates)))
                m)))

; Additions at places that depend on data, and an extreme of the whole grid.
(def scattered Float ((m : M) (table : V))
  (max (map (lam (row : V)
              (sum (map (lam (x : Float) (mul x (index (mod (to_integer (mul 1e4 (abs x))) (size table)) table))) row)))
            m)))

; Temporaries whose size differs from one iteration to the next.
(def triangular Float ((m : M) (v : V))
  (sumbuild (size m) (lam (i : Integer)
    (let (n (add 1 (mod i (size v))))
      (weighed (softmax (build n (lam (j : Integer) (mul (index j v) (index j (index i m)))))))))))

; A sequential loop around parallel ones.
(def recurrent Float ((m : M) (start : V))
  (weighed (fold (lam (s : Tuple V V)
                   (let (((state row) s) (pull (div (dot state row) (to_float (size row)))))
                     (map2 (lam (p : Tuple Float Float) (sin (add (add p) pull))) state row)))
                 start
                 (slice 0 (min 5 (size m)) m))))

; Matrix products inside a parallel loop and a sequential one.
(def chained Float ((m : M) (v : V))
  (let (n (min 12 (size v)))
    (sumbuild (min 20 (size m)) (lam (i : Integer)
      (let (square (build (tuple n n) (lam (at : Tuple Integer Integer)
             (mul (index (get$1$2 at) (index i m)) (cos (index (get$2$2 at) v))))))
        (sum (fold (lam (s : Tuple (Tensor 2 Float) Float)
                     (map (lam (x : Float) (sin x)) (matmul (get$1$2 s) square)))
                   square
                   (slice 0 (min 2 n) v))))))))

(def summary (Tuple Float Float Float) ((value : Float) (slopes : Tuple M V))
  (tuple value (weighed (get$1$2 slopes)) (weighed (get$2$2 slopes))))

(def report Integer ((r : Integer) (c : Integer))
  (let ((m (rows r c)) (v (vector c 5)))
    (print r " by " c "\n"
           (summary ([value_and_grad layer_norm] m v)) "\n"
           (summary ([value_and_grad smoothed] m v)) "\n"
           (summary ([value_and_grad scattered] m v)) "\n"
           (summary ([value_and_grad triangular] m v)) "\n"
           (summary ([value_and_grad chained] m v)) "\n"
           (summary ([value_and_grad recurrent] m v)) "\n")))

(def main Integer ()
  (sum (map (lam (sizes : Tuple Integer Integer) (report sizes))
            (Vec_init (tuple 1 1) (tuple 900 1) (tuple 400 3) (tuple 100 9) (tuple 40 37) (tuple 7 100) (tuple 2 700)
                      (tuple 2 20000)))))

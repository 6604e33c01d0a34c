; A row that an `if` keeps out of range is neither read nor added to, though every iteration would take the same one.

; The number itself, which the compiler cannot see.
(def unseen Integer (n : Integer) (add n (to_integer ($ranhashdoub 0))))

(def ones_in_three_axes (Tensor 3 Float) (sizes : Tuple Integer Integer Integer)
  (build sizes (lam (at : Tuple Integer Integer Integer) (cos (to_float (unseen 0))))))

(def ones (Vec Float) (n : Integer) (build n (lam (i : Integer) (cos (to_float (unseen 0))))))

; SIMD lanes go through each of its rows many times.
(def revisit Float ((t : Tensor 3 Float) (layer : Integer) (i : Integer))
  (fold (lam (step : Tuple Float Integer)
          (let ((x j) step)
            (add 1.0 (sumbuild 3 (lam (l : Integer)
              (if (lt (add layer j) (get$1$3 (size t))) (mul x (index (tuple layer i l) t)) (mul x 0.25)))))))
        0.0 (build 20 (lam (j : Integer) j))))

(def in_lanes Float ((t : Tensor 3 Float) (layer : Integer))
  (sumbuild (get$2$3 (size t)) (lam (i : Integer) (revisit t layer i))))

; The same, where the layer is looked up inside the loop.
(def looked_up Float ((t : Tensor 3 Float) (layers : Vec Integer))
  (sumbuild (size layers) (lam (k : Integer)
    (sumbuild (get$2$3 (size t)) (lam (i : Integer) (revisit t (index (mul k k) layers) i))))))

; Threads add into copies of its row.
(def scattered Float ((t : Tensor 3 Float) (layer : Integer) (n : Integer))
  (sumbuild n (lam (i : Integer)
    (if (lt layer (get$1$3 (size t))) (exp (sub (index (tuple layer 0 (mod (mul i i) 3)) t) 1.0)) 0.0))))

; The length of a row in the middle says whether threads are worth starting.
(def ragged Float ((m : Tensor 2 (Vec Float)) (row : Integer))
  (let ((rows columns) (size m))
    (sumbuild columns (lam (i : Integer) (if (lt row rows) (sum (exp (index (tuple row i) m))) 1.0)))))

(def main Integer ()
  (let ((far (unseen 1000000000))
        (tall (ones_in_three_axes (unseen 1) (unseen 40) (unseen 3)))
        (small (ones_in_three_axes (unseen 1) (unseen 1) (unseen 3)))
        (m (build (tuple (unseen 2) (unseen 3)) (lam (at : Tuple Integer Integer) (ones (add at))))))
    (print "in lanes " (in_lanes tall far) "\n"
           "looked up " (looked_up tall (build (unseen 2) (lam (k : Integer) (unseen (add far (unseen k)))))) "\n"
           "in range " (get$1$3 ([grad scattered] small (unseen 0) (unseen 90000))) "\n"
           "out of range " (get$1$3 ([grad scattered] small far (unseen 90000))) "\n"
           "ragged " (ragged m (unseen 1)) " " (ragged m far) "\n")))

; A convolution over channels that keeps the image's size: by a test at each term, or over a padded copy.

(deftype Image (Tensor 3 Float))
(deftype Filters (Tensor 4 Float))

(def $or_zero Float ((c : Integer) (y : Integer) (x : Integer) (image : Image))
  (let ((_ n m) (size image))
    (if (and (and (gte y 0) (lt y n)) (and (gte x 0) (lt x m))) (index (tuple c y x) image) 0.0)))

(def tested Image ((image : Image) (filters : Filters))
  (let (((_ n m) (size image))
        ((outputs inputs p q) (size filters)))
    (build (tuple outputs n m) (lam (at : Tuple Integer Integer Integer)
      (sumbuild (tuple inputs p q) (lam (term : Tuple Integer Integer Integer)
        (let (((o y x) at)
              ((c a b) term))
          (mul (index (tuple o c a b) filters)
               ($or_zero c (sub (add y a) (div p 2)) (sub (add x b) (div q 2)) image)))))))))

(def copied Image ((image : Image) (filters : Filters))
  (let (((channels n m) (size image))
        ((outputs inputs p q) (size filters))
        (padded (build (tuple channels (sub (add n p) 1) (sub (add m q) 1)) (lam (at : Tuple Integer Integer Integer)
          (let ((c y x) at) ($or_zero c (sub y (div p 2)) (sub x (div q 2)) image))))))
    (build (tuple outputs n m) (lam (at : Tuple Integer Integer Integer)
      (sumbuild (tuple inputs p q) (lam (term : Tuple Integer Integer Integer)
        (let (((o y x) at)
              ((c a b) term))
          (mul (index (tuple o c a b) filters) (index (tuple c (add y a) (add x b)) padded)))))))))

; A 2-D convolution without padding, spelled three ways.

(deftype Rows (Vec (Vec Float)))

(def tensor (Tensor 2 Float) ((image : Tensor 2 Float) (kernel : Tensor 2 Float))
  (let (((height width) (size image))
        ((kernel_height kernel_width) (size kernel)))
    (build (tuple (add (sub height kernel_height) 1) (add (sub width kernel_width) 1))
      (lam (at : Tuple Integer Integer)
        (sumbuild (size kernel) (lam (offset : Tuple Integer Integer)
          (let (((y x) at)
                ((dy dx) offset))
            (mul (index offset kernel) (index (tuple (add y dy) (add x dx)) image)))))))))

(def nested Rows ((image : Rows) (kernel : Rows))
  (build (add (sub (size image) (size kernel)) 1) (lam (y : Integer)
    (build (add (sub (size (index 0 image)) (size (index 0 kernel))) 1) (lam (x : Integer)
      (sumbuild (size kernel) (lam (dy : Integer)
        (sumbuild (size (index dy kernel)) (lam (dx : Integer)
          (mul (index dx (index dy kernel)) (index (add x dx) (index (add y dy) image))))))))))))

(def width Integer (m : Rows) (size (index 0 m)))

; The part of the image that the kernel covers when its corner is at (y, x).
(def window Rows ((y : Integer) (x : Integer) (kernel : Rows) (image : Rows))
  (map (lam (row : Vec Float) (slice x (width kernel) row)) (slice y (size kernel) image)))

(def weigh Float ((weights : Rows) (m : Rows))
  (sum (map2 (lam (rows : Tuple (Vec Float) (Vec Float)) (dot rows)) weights m)))

(def helpers Rows ((image : Rows) (kernel : Rows))
  (build (add (sub (size image) (size kernel)) 1) (lam (y : Integer)
    (build (add (sub (width image) (width kernel)) 1) (lam (x : Integer)
      (weigh kernel (window y x kernel image)))))))

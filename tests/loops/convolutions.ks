; Convolutions over channels, as users spell them.

; The border is tested around the product.
(def padded (Tensor 3 Float) ((w : Tensor 4 Float) (image : Tensor 3 Float))
  (let (((outputs channels tall wide) (size w))
        ((_ height width) (size image)))
    (build (tuple outputs height width) (lam (o y x)
      (sumbuild (tuple channels tall wide) (lam (c dy dx)
        (let ((row (+ y dy -1))
              (column (+ x dx -1)))
          (if (and (and (>= row 0) (< row height)) (and (>= column 0) (< column width)))
              (* (index (tuple o c dy dx) w) (index (tuple c row column) image))
              0.0))))))))

; The image is (height, width, channels), the weight (tall, wide, channels, outputs), and the stride 2.
(def channels_last (Tensor 3 Float) ((w : Tensor 4 Float) (image : Tensor 3 Float))
  (let (((tall wide channels outputs) (size w))
        ((height width _) (size image)))
    (build (tuple (+ (/ (- height tall) 2) 1) (+ (/ (- width wide) 2) 1) outputs) (lam (y x o)
      (max 0.0 (sumbuild (tuple channels tall wide) (lam (c dy dx)
        (* (index (tuple (+ (* 2 y) dy) (+ (* 2 x) dx) c) image) (index (tuple dy dx c o) w)))))))))

; Along one axis, which wraps.
(def circular (Tensor 2 Float) ((w : Tensor 3 Float) (signal : Tensor 2 Float))
  (let (((outputs channels taps) (size w))
        ((_ length) (size signal)))
    (build (tuple outputs length) (lam (o t)
      (sumbuild (tuple channels taps) (lam (c k)
        (* (index (tuple o c k) w) (index (tuple c (mod (+ t k) length)) signal))))))))

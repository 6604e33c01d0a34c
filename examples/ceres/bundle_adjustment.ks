; The camera of Bundler: a rotation vector, a translation, a focal length and two terms of radial distortion.
(import "linalg.ks")

; Rodrigues' formula, and its first order where the angle is too small to divide by.
(def rotate (Vec Float) ((w : Vec Float) (p : Vec Float))
  (let (square (dot w w))
    (if (> square 1e-16)
        (let ((angle (sqrt square))
              (axis (/ w angle)))
          (+ (* p (cos angle)) (* (cross axis p) (sin angle)) (* axis (* (dot axis p) (- 1.0 (cos angle))))))
        (+ p (cross w p)))))

; Stating the sizes lets the compiler keep every vector in registers.
(def reprojection (Vec Float) ((camera : Vec Float) (point : Vec Float) (seen : Vec Float))
  (assert (&& (== (size camera) 9) (== (size point) 3))
    (let ((p (+ (rotate (slice 0 3 camera) point) (slice 3 3 camera)))
          (image (/ (slice 0 2 p) (- (index 2 p))))
          (r2 (dot image image))
          (distortion (+ 1.0 (* r2 (+ (index 7 camera) (* r2 (index 8 camera)))))))
      (- (* image (* (index 6 camera) distortion)) seen))))

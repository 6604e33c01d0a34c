; The Hessian of a chain that resists stretching and bending has five diagonals.
(def energy Float (x : Vec Float)
  (sumbuild (- (size x) 2) (lam i
    (let ((first (- (index (+ i 1) x) (index i x)))
          (second (- (index (+ i 2) x) (index (+ i 1) x))))
      (+ (pow first 4) (cos (- second first)))))))

(def entries (Vec Float) (x : Vec Float) (get$3$3 (sparse_hessian (lam y (energy y)) (stop_gradient x))))

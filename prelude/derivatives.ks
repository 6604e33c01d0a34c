; Dense matrices of derivatives, and the steps by which `root` is differentiated.

(def $from_rows Matrix ((row : Lam Integer Vector) (height : Integer) (width : Integer))
  (let (rows (build height row))
    (build (tuple height width) (lam (i j) (index j (index i rows))))))

; A row is the gradient of its output alone. A one-hot tangent would multiply the slopes of the others by zero, which
; gives NaN where one is infinite.
(def jacobian Matrix ((f : Lam Vector Vector) (x : Vector))
  (let ((n (size x))
        (m (size ($value_of f x))))
    (if (< n m)
        (transpose ($from_rows (lam j (jvp f x (deltaVec n j 1.0))) n m))
        ($from_rows (lam i (grad (lam y (index i (call f y))) x)) m n))))

(def $hessian_times Vector ((f : Lam Vector Float) (x : Vector) (d : Vector)) (jvp (lam y (grad f y)) x d))

(def hessian Matrix ((f : Lam Vector Float) (x : Vector))
  ($from_rows (lam i ($hessian_times f x (deltaVec (size x) i 1.0))) (size x) (size x)))

; The change in y by which g would fall by r, and the transpose of that linear map.
(def $newton_step Float ((g : Lam Float Float) (y : Float) (r : Float)) (- (/ r (grad g y))))
(def $newton_step_transposed Float ((g : Lam Float Float) (y : Float) (r : Float)) ($newton_step g y r))
(def $newton_step Vector ((g : Lam Vector Vector) (y : Vector) (r : Vector)) (- ($solve_vector (jacobian g y) r)))
(def $newton_step_transposed Vector ((g : Lam Vector Vector) (y : Vector) (r : Vector))
  (- ($solve_vector (transpose (jacobian g y)) r)))

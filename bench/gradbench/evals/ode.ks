; Solves y[0]' = x[0] and y[i]' = x[i] y[i - 1] from y = 0 at time 0 up to time 2, by the classic Runge-Kutta method.

(def velocity (Vec Float) ((x : Vec Float) (y : Vec Float))
  (build (size x) (lam (i : Integer)
    (if (eq i 0)
        (index i x)
        (mul (index i x) (index (sub i 1) y))))))

(def runge_kutta_step (Vec Float) ((x : Vec Float) (h : Float) (y : Vec Float))
  (let ((k1 (velocity x y))
        (k2 (velocity x (ts_add y (mul (div h 2.0) k1))))
        (k3 (velocity x (ts_add y (mul (div h 2.0) k2))))
        (k4 (velocity x (ts_add y (mul h k3)))))
    (ts_add y (mul (div h 6.0) (ts_add (ts_add k1 k4) (mul 2.0 (ts_add k2 k3)))))))

(def primal (Vec Float) ((x : Vec Float) (steps : Integer))
  (let (h (div 2.0 (to_float steps)))
    (fold (lam (step : Tuple (Vec Float) Integer) (runge_kutta_step x h (get$1$2 step)))
          (constVec (size x) 0.0)
          (range steps))))

; The eval asks for the gradient of this.
(def last_component Float ((x : Vec Float) (steps : Integer))
  (index (sub (size x) 1) (primal x steps)))

; Swings up a pole on a cart with the least effort, by trapezoidal collocation. z has five numbers for each knot: the
; cart's position, the pole's angle from straight down, their two rates, and the force. The knots are h seconds apart.
(deftype Pattern (Tuple (Vec Integer) (Vec Integer) (Vec Integer)))

(def knots Integer (z : Vec Float) (/ (size z) 5))
(def at Float ((z : Vec Float) (knot : Integer) (k : Integer)) (index (+ (* 5 knot) k) z))

; How fast the four states change.
(def rates (Vec Float) ((z : Vec Float) (knot : Integer))
  (let (((cart pole rod gravity) (tuple 1.0 0.3 0.5 9.81))
        (s (sin (at z knot 1)))
        (c (cos (at z knot 1)))
        (spin (at z knot 3))
        (push (+ (at z knot 4) (* pole rod s spin spin)))
        (inertia (+ cart (* pole s s))))
    (Vec_init (at z knot 2)
              spin
              (/ (+ push (* pole gravity s c)) inertia)
              (- (/ (+ (* push c) (* (+ cart pole) gravity s)) (* rod inertia))))))

(def effort Float ((z : Vec Float) (h : Float))
  (* 0.5 h (sumbuild (- (knots z) 1) (lam i (+ (pow (at z i 4) 2) (pow (at z (+ i 1) 4) 2))))))

; The constraints, four for each step: they are 0 where the states follow the dynamics.
(def defects (Vec Float) ((z : Vec Float) (h : Float))
  (let (slopes (build (knots z) (lam i (rates z i))))
    (build (* 4 (- (knots z) 1)) (lam row
      (let ((i (/ row 4))
            (k (mod row 4)))
        (- (- (at z (+ i 1) k) (at z i k))
           (* 0.5 h (+ (index k (index i slopes)) (index k (index (+ i 1) slopes))))))))))

(def lagrangian Float ((z : Vec Float) (h : Float) (weight : Float) (multipliers : Vec Float))
  (+ (* weight (effort z h)) (dot multipliers (defects z h))))

(def jacobian_structure Pattern ((z : Vec Float) (h : Float))
  (jacobian_pattern (lam y (defects y h)) z))

(def jacobian_entries (Vec Float) ((pattern : Pattern) (z : Vec Float) (h : Float))
  (jacobian_values (lam y (defects y h)) pattern z))

; A pattern does not depend on the multipliers' values.
(def hessian_structure Pattern ((z : Vec Float) (h : Float))
  (hessian_pattern (lam y (lagrangian y h 1.0 (constVec (* 4 (- (knots z) 1)) 1.0))) z))

(def hessian_entries (Vec Float) ((pattern : Pattern) (z : Vec Float) (h : Float) (weight : Float)
                                  (multipliers : Vec Float))
  (hessian_values (lam y (lagrangian y h weight multipliers)) pattern z))

; Activation functions, each written once for one Float and mapped over a vector. ksc derives the derivatives,
; and vectorises all of them:
;
;   ksc build activations.ks -o activations.h --export vgelu --export '[rev vgelu]'

; A rectifier with a continuous slope: 0, then a cubic, then a line.
(def relu3 Float (x : Float)
  (if (< x 0.0)
      0.0
      (if (< x 1.0)
          (/ (pow x 3) 3.0)
          (- x (/ 2.0 3.0)))))

; x times the standard normal distribution function at x.
(def gelu Float (x : Float)
  (* 0.5 x (+ 1.0 (erf (/ x (sqrt 2.0))))))

; The usual approximation of gelu.
(def tanh_gelu Float (x : Float)
  (let (u (* (sqrt (/ 2.0 (pi))) (+ x (* 0.044715 (pow x 3)))))
    (* 0.5 x (+ 1.0 (tanh u)))))

(def silu Float (x : Float)
  (* x (sigmoid x)))

(def mish Float (x : Float)
  (* x (tanh (softplus x))))

(def vrelu3 (Vec Float) (x : Vec Float) (map (lam xi (relu3 xi)) x))
(def vgelu (Vec Float) (x : Vec Float) (map (lam xi (gelu xi)) x))
(def vtanh_gelu (Vec Float) (x : Vec Float) (map (lam xi (tanh_gelu xi)) x))
(def vsilu (Vec Float) (x : Vec Float) (map (lam xi (silu xi)) x))
(def vmish (Vec Float) (x : Vec Float) (map (lam xi (mish xi)) x))

; relu3 again, with a reverse derivative written by hand. Its callers use the rule, and `ksc gradcheck` tests it.
(def relu3_with_rule Float (x : Float)
  (relu3 x))

(def [rev relu3_with_rule] Float ((x : Float) (dy : Float))
  (if (< x 0.0)
      0.0
      (if (< x 1.0)
          (* x x dy)
          dy)))

(def vrelu3_with_rule (Vec Float) (x : Vec Float) (map (lam xi (relu3_with_rule xi)) x))

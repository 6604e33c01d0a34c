; Linear least squares: how far the polynomial with coefficients x is from sign(t), at n even steps over [-1, 1].

(def sign Float (t : Float)
  (sub (bool_to_float (gt t 0.0)) (bool_to_float (lt t 0.0))))

; By Horner's rule. The constant term comes first.
(def polynomial Float ((coefficients : Vec Float) (t : Float))
  (let (degree (sub (size coefficients) 1))
    (fold (lam (step : Tuple Float Integer)
            (let ((higher j) step)
              (add (mul higher t) (index (sub degree j) coefficients))))
          0.0
          (range (size coefficients)))))

(def primal Float ((x : Vec Float) (n : Integer))
  (mul 0.5
       (sumbuild n (lam (i : Integer)
         (let ((t (sub (div (to_float (mul 2 i)) (to_float (sub n 1))) 1.0))
               (residual (sub (sign t) (polynomial x t))))
           (mul residual residual))))))

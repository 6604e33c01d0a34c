; A damped wave. w holds its amplitude, rate of decay, frequency and phase.
(def wave Float ((w : Vec Float) (t : Float))
  (* (index 0 w) (exp (- (* (index 1 w) t))) (cos (+ (* (index 2 w) t) (index 3 w)))))

; The wave at each time.
(def curve (Vec Float) ((w : Vec Float) (times : Vec Float))
  (map (lam t (wave w t)) times))

; The mean squared error.
(def loss Float ((w : Vec Float) (times : Vec Float) (heights : Vec Float))
  (mean (map2 (lam (t height) (pow (- (wave w t) height) 2)) times heights)))

; Adam (Kingma and Ba, 2015), with the usual constants, over all of a model's weights laid end to end.

; The weights, and the running means of their gradient and of its square. The means start as zeros.
(deftype State (Tuple (Vec Float) (Vec Float) (Vec Float)))

(def blend Float ((decay : Float) (old : Float) (new : Float))
  (+ (* decay old) (* (- 1.0 decay) new)))

; Steps count from 1.
(def update State ((state : State) (gradient : Vec Float) (step : Integer) (rate : Float))
  (let (((weights means squares) state)
        (stride (/ rate (- 1.0 (pow 0.9 step))))
        (square_scale (/ 1.0 (- 1.0 (pow 0.999 step)))))
    (unzip (build (size weights) (lam i
      (let ((slope (index i gradient))
            (mean (blend 0.9 (index i means) slope))
            (square (blend 0.999 (index i squares) (* slope slope))))
        (tuple (- (index i weights) (/ (* stride mean) (+ (sqrt (* square_scale square)) 1e-8))) mean square)))))))

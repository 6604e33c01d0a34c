; The loss of a stack of LSTM layers, with diagonal weight matrices, that predicts the bits of a text's next character.
;
; Rows 2i and 2i + 1 of main_params are the weights and biases of layer i, for four gates side by side. Those rows of
; state are its hidden values and cells. The rows of extra_params are the input weights, output weights and output biases.

(deftype Rows (Vec (Vec Float)))

; The hidden value and the cell of each unit.
(deftype Layer (Vec (Tuple Float Float)))

(def step_layer Layer ((weights : Vec Float) (biases : Vec Float) (layer : Layer) (below : Layer))
  (build (size layer) (lam (unit : Integer)
    (let (((hidden cell) (index unit layer))
          (input (get$1$2 (index unit below)))
          (forget (sigmoid (gate weights biases 0 unit input)))
          (admit (sigmoid (gate weights biases 1 unit hidden)))
          (emit (sigmoid (gate weights biases 2 unit input)))
          (change (tanh (gate weights biases 3 unit hidden)))
          (new_cell (add (mul cell forget) (mul admit change))))
      (tuple (mul emit (tanh new_cell)) new_cell)))))

(def gate Float ((weights : Vec Float) (biases : Vec Float) (which : Integer) (unit : Integer) (x : Float))
  (let (at (add (mul which (div (size weights) 4)) unit))
    (add (mul x (index at weights)) (index at biases))))

; Each layer reads the new hidden values of the one below. The weighted character stands in below the first.
(def step_layers (Vec Layer) ((main_params : Rows) (extra_params : Rows) (layers : Vec Layer) (character : Vec Float))
  (scan (lam (step : Tuple Layer Integer)
          (let ((below i) step)
            (step_layer (index (mul 2 i) main_params) (index (add (mul 2 i) 1) main_params) (index i layers) below)))
        (map2 (lam (pair : Tuple Float Float) (tuple (mul pair) 0.0)) character (index 0 extra_params))
        (range (size layers))))

; The 2 in the normaliser is part of the eval's definition.
(def log_likelihood Float ((extra_params : Rows) (top : Layer) (character : Vec Float))
  (let ((scores (build (size top) (lam (unit : Integer)
          (add (mul (get$1$2 (index unit top)) (index unit (index 1 extra_params)))
               (index unit (index 2 extra_params))))))
        (log_normaliser (log (add (sum (exp scores)) 2.0))))
    (dot character (sub scores log_normaliser))))

(def first_layers (Vec Layer) (state : Rows)
  (build (div (size state) 2) (lam (i : Integer)
    (map2 (lam (unit : Tuple Float Float) unit) (index (mul 2 i) state) (index (add (mul 2 i) 1) state)))))

(def objective Float ((main_params : Rows) (extra_params : Rows) (state : Rows) (sequence : Rows))
  (let ((predictions (sub (size sequence) 1))
        ((_ total)
         (fold (lam (step : Tuple (Tuple (Vec Layer) Float) Integer)
                 (let (((before t) step)
                       ((old_layers total) before)
                       (layers (step_layers main_params extra_params old_layers (index t sequence)))
                       (top (index (sub (size layers) 1) layers)))
                   (tuple layers (add total (log_likelihood extra_params top (index (add t 1) sequence))))))
               (tuple (first_layers state) 0.0)
               (range predictions))))
    (div (neg total) (to_float (mul predictions (size (index 0 sequence)))))))

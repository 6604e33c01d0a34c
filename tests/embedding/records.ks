(deftype Body (Record (mass : Float) (position : Vec Float)))
(deftype Term (Record (weight : Float) (power : Integer)))
(deftype Model (Record (name : String) (lead : Term) (rest : Vec Term)))
(deftype Polar (Record (first : Float) (second : Float)))
(deftype Plane (Record (second : Float) (first : Float)))
; C++ and the generated code have other uses for all of these names.
(deftype Result (Record (class : Float) (a-b : Float) (a_b : Float) (Result : Vec (Vec Float))))
(deftype BodyView (Record (only : Tuple Polar)))

(def energy Float (b : Body) (* (.mass b) (dot (.position b) (.position b))))
(gdef grad [energy Body])
(def moved Body ((b : Body) (step : Float)) (Body (.mass b) (+ (.position b) step)))
(def total Float (bodies : Vec Body) (sum (map (lam b (energy b)) bodies)))
(gdef grad [total (Vec Body)])

(def term Float ((t : Term) (x : Float)) (* (.weight t) (pow x (.power t))))
(def predict Float ((m : Model) (x : Float)) (+ (term (.lead m) x) (sum (map (lam t (term t x)) (.rest m)))))
(gdef grad [predict (Tuple Model Float)])
(gdef fwd [predict (Tuple Model Float)])

(def length Float (p : Polar) (.first p))
(def length Float (p : Plane) (hypot (.first p) (.second p)))
(def length Float (p : Tuple Float Float) (+ (get$1$2 p) (get$2$2 p)))

(def swapped Result (r : Result) (Result (.class r) (.a_b r) (.a-b r) (.Result r)))
(def wrapped BodyView (x : Float) (BodyView (tuple (Polar x 0.0))))

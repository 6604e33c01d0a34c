; A rule may spell a record's tangent as a tuple. The gradient still has the fields' names.
(deftype P (Record (x : Float) (y : Float)))
(def f Float (p : P) (.x p))
(def [rev f] (Tuple Float Float) ((p : P) (d : Float)) (tuple d (* 2.0 d)))
(def main Integer () (print (.y ([grad f] (P 1.0 2.0))) "\n"))

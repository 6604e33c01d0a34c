; The prelude's own split passes give each function's value and its reverse derivative.
(def main Integer ()
  (print
    (let ((x (tuple 3.0 2.0)) (d 0.5) ((y r) ([suffwdpass add] x))
          (gap (ts_add ([sufrevpass [add (Tuple Float Float)]] d r) (ts_neg ([rev add] x d)))))
      (tuple (eq y (add x)) (lt (ts_dot gap gap) 1e-10)))
    " add\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass add] x))
          (gap (ts_add ([sufrevpass [add (Tuple Integer Integer)]] d r) (ts_neg ([rev add] x d)))))
      (tuple (eq y (add x)) (lt (ts_dot gap gap) 1e-10)))
    " add\n"
    (let ((x (tuple 3.0 2.0)) (d 0.5) ((y r) ([suffwdpass sub] x))
          (gap (ts_add ([sufrevpass [sub (Tuple Float Float)]] d r) (ts_neg ([rev sub] x d)))))
      (tuple (eq y (sub x)) (lt (ts_dot gap gap) 1e-10)))
    " sub\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass sub] x))
          (gap (ts_add ([sufrevpass [sub (Tuple Integer Integer)]] d r) (ts_neg ([rev sub] x d)))))
      (tuple (eq y (sub x)) (lt (ts_dot gap gap) 1e-10)))
    " sub\n"
    (let ((x (tuple 3.0 2.0)) (d 0.5) ((y r) ([suffwdpass mul] x))
          (gap (ts_add ([sufrevpass [mul (Tuple Float Float)]] d r) (ts_neg ([rev mul] x d)))))
      (tuple (eq y (mul x)) (lt (ts_dot gap gap) 1e-10)))
    " mul\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass mul] x))
          (gap (ts_add ([sufrevpass [mul (Tuple Integer Integer)]] d r) (ts_neg ([rev mul] x d)))))
      (tuple (eq y (mul x)) (lt (ts_dot gap gap) 1e-10)))
    " mul\n"
    (let ((x (tuple 3.0 2.0)) (d 0.5) ((y r) ([suffwdpass div] x))
          (gap (ts_add ([sufrevpass [div (Tuple Float Float)]] d r) (ts_neg ([rev div] x d)))))
      (tuple (eq y (div x)) (lt (ts_dot gap gap) 1e-10)))
    " div\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass div] x))
          (gap (ts_add ([sufrevpass [div (Tuple Integer Integer)]] d r) (ts_neg ([rev div] x d)))))
      (tuple (eq y (div x)) (lt (ts_dot gap gap) 1e-10)))
    " div\n"
    (let ((x (tuple 3.0 2.0)) (d (tuple)) ((y r) ([suffwdpass lt] x))
          (gap (ts_add ([sufrevpass [lt (Tuple Float Float)]] d r) (ts_neg ([rev lt] x d)))))
      (tuple (eq y (lt x)) (lt (ts_dot gap gap) 1e-10)))
    " lt\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass lt] x))
          (gap (ts_add ([sufrevpass [lt (Tuple Integer Integer)]] d r) (ts_neg ([rev lt] x d)))))
      (tuple (eq y (lt x)) (lt (ts_dot gap gap) 1e-10)))
    " lt\n"
    (let ((x (tuple 3.0 2.0)) (d (tuple)) ((y r) ([suffwdpass gt] x))
          (gap (ts_add ([sufrevpass [gt (Tuple Float Float)]] d r) (ts_neg ([rev gt] x d)))))
      (tuple (eq y (gt x)) (lt (ts_dot gap gap) 1e-10)))
    " gt\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass gt] x))
          (gap (ts_add ([sufrevpass [gt (Tuple Integer Integer)]] d r) (ts_neg ([rev gt] x d)))))
      (tuple (eq y (gt x)) (lt (ts_dot gap gap) 1e-10)))
    " gt\n"
    (let ((x (tuple 3.0 2.0)) (d (tuple)) ((y r) ([suffwdpass lte] x))
          (gap (ts_add ([sufrevpass [lte (Tuple Float Float)]] d r) (ts_neg ([rev lte] x d)))))
      (tuple (eq y (lte x)) (lt (ts_dot gap gap) 1e-10)))
    " lte\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass lte] x))
          (gap (ts_add ([sufrevpass [lte (Tuple Integer Integer)]] d r) (ts_neg ([rev lte] x d)))))
      (tuple (eq y (lte x)) (lt (ts_dot gap gap) 1e-10)))
    " lte\n"
    (let ((x (tuple 3.0 2.0)) (d (tuple)) ((y r) ([suffwdpass gte] x))
          (gap (ts_add ([sufrevpass [gte (Tuple Float Float)]] d r) (ts_neg ([rev gte] x d)))))
      (tuple (eq y (gte x)) (lt (ts_dot gap gap) 1e-10)))
    " gte\n"
    (let ((x (tuple 3 2)) (d (tuple)) ((y r) ([suffwdpass gte] x))
          (gap (ts_add ([sufrevpass [gte (Tuple Integer Integer)]] d r) (ts_neg ([rev gte] x d)))))
      (tuple (eq y (gte x)) (lt (ts_dot gap gap) 1e-10)))
    " gte\n"
    (let ((x (tuple true false)) (d (tuple)) ((y r) ([suffwdpass and] x))
          (gap (ts_add ([sufrevpass [and (Tuple Bool Bool)]] d r) (ts_neg ([rev and] x d)))))
      (tuple (eq y (and x)) (lt (ts_dot gap gap) 1e-10)))
    " and\n"
    (let ((x (tuple true false)) (d (tuple)) ((y r) ([suffwdpass or] x))
          (gap (ts_add ([sufrevpass [or (Tuple Bool Bool)]] d r) (ts_neg ([rev or] x d)))))
      (tuple (eq y (or x)) (lt (ts_dot gap gap) 1e-10)))
    " or\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass neg] x))
          (gap (ts_add ([sufrevpass [neg Float]] d r) (ts_neg ([rev neg] x d)))))
      (tuple (eq y (neg x)) (lt (ts_dot gap gap) 1e-10)))
    " neg\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass log] x))
          (gap (ts_add ([sufrevpass [log Float]] d r) (ts_neg ([rev log] x d)))))
      (tuple (eq y (log x)) (lt (ts_dot gap gap) 1e-10)))
    " log\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass sin] x))
          (gap (ts_add ([sufrevpass [sin Float]] d r) (ts_neg ([rev sin] x d)))))
      (tuple (eq y (sin x)) (lt (ts_dot gap gap) 1e-10)))
    " sin\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass cos] x))
          (gap (ts_add ([sufrevpass [cos Float]] d r) (ts_neg ([rev cos] x d)))))
      (tuple (eq y (cos x)) (lt (ts_dot gap gap) 1e-10)))
    " cos\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass tanh] x))
          (gap (ts_add ([sufrevpass [tanh Float]] d r) (ts_neg ([rev tanh] x d)))))
      (tuple (eq y (tanh x)) (lt (ts_dot gap gap) 1e-10)))
    " tanh\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass erf] x))
          (gap (ts_add ([sufrevpass [erf Float]] d r) (ts_neg ([rev erf] x d)))))
      (tuple (eq y (erf x)) (lt (ts_dot gap gap) 1e-10)))
    " erf\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass lgamma] x))
          (gap (ts_add ([sufrevpass [lgamma Float]] d r) (ts_neg ([rev lgamma] x d)))))
      (tuple (eq y (lgamma x)) (lt (ts_dot gap gap) 1e-10)))
    " lgamma\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass exp] x))
          (gap (ts_add ([sufrevpass [exp Float]] d r) (ts_neg ([rev exp] x d)))))
      (tuple (eq y (exp x)) (lt (ts_dot gap gap) 1e-10)))
    " exp\n"
    (let ((x 0.7) (d 0.5) ((y r) ([suffwdpass sqrt] x))
          (gap (ts_add ([sufrevpass [sqrt Float]] d r) (ts_neg ([rev sqrt] x d)))))
      (tuple (eq y (sqrt x)) (lt (ts_dot gap gap) 1e-10)))
    " sqrt\n"
    (let ((x 3) (d (tuple)) ((y r) ([suffwdpass neg] x))
          (gap (ts_add ([sufrevpass [neg Integer]] d r) (ts_neg ([rev neg] x d)))))
      (tuple (eq y (neg x)) (lt (ts_dot gap gap) 1e-10)))
    " neg\n"
    (let ((x 3) (d 0.5) ((y r) ([suffwdpass to_float] x))
          (gap (ts_add ([sufrevpass [to_float Integer]] d r) (ts_neg ([rev to_float] x d)))))
      (tuple (eq y (to_float x)) (lt (ts_dot gap gap) 1e-10)))
    " to_float\n"
    (let ((x 3) (d 0.5) ((y r) ([suffwdpass $ranhashdoub] x))
          (gap (ts_add ([sufrevpass [$ranhashdoub Integer]] d r) (ts_neg ([rev $ranhashdoub] x d)))))
      (tuple (eq y ($ranhashdoub x)) (lt (ts_dot gap gap) 1e-10)))
    " $ranhashdoub\n"
    (let ((x (tuple 1.5 3)) (d 0.5) ((y r) ([suffwdpass pow] x))
          (gap (ts_add ([sufrevpass [pow (Tuple Float Integer)]] d r) (ts_neg ([rev pow] x d)))))
      (tuple (eq y (pow x)) (lt (ts_dot gap gap) 1e-10)))
    " pow\n"
    (let ((x (Vec_init 1.0 4.0 4.0)) (d 0.5) ((y r) ([suffwdpass max] x))
          (gap (ts_add ([sufrevpass [max (Vec Float)]] d r) (ts_neg ([rev max] x d)))))
      (tuple (eq y (max x)) (lt (ts_dot gap gap) 1e-10)))
    " max\n"
    (let ((x (tuple (constVec (tuple 1 2) 3.0) (Vec_init 1.0 2.0))) (d (Vec_init 0.5)) ((y r) ([suffwdpass mul] x))
          (gap (ts_add ([sufrevpass [mul (Tuple (Tensor 2 Float) (Vec Float))]] d r) (ts_neg ([rev mul] x d)))))
      (tuple (eq y (mul x)) (lt (ts_dot gap gap) 1e-10)))
    " mul\n"))

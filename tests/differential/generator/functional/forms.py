"""The expressions that a program is made of, as text with holes.

<F> is a hole for a Float, <V> for a Vec of N Floats, <M> for an N by N matrix, <I> for an Integer that is not negative,
<K> for one below N, and <B> for a Bool. A hole lists the new variables that it sees, as in <F e u>. A variable is
written %e, and its letter gives its kind.
"""

from dataclasses import dataclass

KINDS = {"e": "F", "f": "F", "g": "F", "u": "V", "v": "V", "w": "V", "i": "I", "j": "I", "k": "K", "l": "K"}


@dataclass(frozen=True)
class Form:
    text: str
    cost: float  # Roughly how often it runs its holes, or how many copies of them its code has.
    factorises: bool = False


def forms(cost: float, *texts: str, factorises: bool = False) -> list[Form]:
    return [Form(text, cost, factorises) for text in texts]


SETTLED = "(stop_gradient (iterate 40 (lam (%z _) (call %step %z)) {}))"
AFFINE = "(map (lam %e (tuple (cos %e) %e)) (@stretch {} <V>))"
# Values that are equal only on paper would sort by their rounding.
APART = "(+ <V> (@stretch N y))"

FLOATS = [
    *forms(
        1,
        "(+ <F> <F> <F>)",
        "(sin (* <F> <F> <F>))",
        "(- <F> (- <F>))",
        "(/ <F> (+ 2.0 (cos <F>)))",
        "(- (tuple <F> <F>))",
        "(hypot <F> (+ 1.5 (sin <F>)))",
        "(logaddexp <F> <F>)",
        "(log_sigmoid <F>)",
        "(accumulate <F> <F>)",
        "(* <F> (random_uniform <I> <I>))",
        "(+ <F> (* 0.3 (random_normal <I> <I>)))",
        "(if <B> <F> <F>)",
        "(let (%e <F>) (if (is_finite %e) <F e> (nan)))",
        "(max <F> (- (inf)))",
        "(index <K> <V>)",
        "(@digest <V>)",
        "(sin (trace <M>))",
        "(norm (+ 2.0 (sin <V>)))",
        "(@digest (cross (@stretch 3 <V>) (Vec_init <F> <F> <F>)))",
        "(get$1$2 (@swap <V> (@square (sin <F>))))",
        "(let ((%e %u) (@moment (@Point <F> <V>))) <F e u>)",
        "(.mass (if <B> (@Point <F> <V>) (@moment (@Point <F> <V>))))",
        "(let (%p (@Point <F> <V>)) (sin (ts_dot %p (ts_add %p (@moment %p)))))",
        "(reduce (lam (%e %f) (max %e %f)) (- (inf)) " + APART + ")",
        "(reduce (lam %p (* %p)) 1.0 (cos <V>))",
        "(@digest (sort (@stretch 37 <V>)))",
        "(@digest (cumsum (* 0.1 (@stretch (* 70 N) <V>))))",
        "(@digest (filter (lam %e (> %e 0.123)) (@stretch 20 <V>)))",
        "(get$2$2 (reduce (lam %p (@then %p)) (tuple 1.0 0.0) " + AFFINE.format("(* 60 (mod <I> 6))") + "))",
        "(@digest (map (lam (_ %f) %f) (prefix (lam %p (@then %p)) " + AFFINE.format("(* 90 N)") + ")))",
        "(let (%s (lam (%e : Float) (sin (+ %e <F>)))) (@compose %s (lam %u (@digest %u)) <V>))",
    ),
    *forms(
        3,
        "(let (%s (lam (%e : Float) <F e>)) (* (call %s <F>) (cos (call %s <F>))))",
        "(let (%s (lam (%p : Tuple Float (Vec Float)) (let ((%e %u) %p) <F e u>))) (call %s <F> <V>))",
        "(@twice (lam %e (sin <F e>)) <F>)",
        "(@four_times (lam %e (sin <F e>)) <F>)",
        "(@repeat (lam %e (sin <F e>)) (mod <I> 4) <F>)",
        "(@alternate (lam %e (sin <F e>)) (lam %f (cos <F f>)) (mod <I> 4) <F>)",
        "(@tree (lam %k <F k>) 0 N)",
        "(@midpoint (lam (%e %f) <F e f>) 0.3 <F>)",
        "(+ (@twice (lam (%e %f) (tuple %f (sin <F e f>))) (tuple <F> <F>)))",
        "(iterate N (lam (%e %k) (sin <F e k>)) <F>)",
        "(iterate N (lam (%e %k) (accumulate %e (* 0.3 <F k>))) <F>)",
        "(- (fold (lam ((%e %f) %g) (tuple (sin <F e f g>) %e)) (tuple <F> <F>) <V>))",
        "(get$1$2 (while (lam (%e %i) (&& (< %i 3) <B e i>))"
        " (lam (%e %i) (tuple (sin <F e i>) (+ %i 1))) (tuple <F> 0)))",
        "(while (lam %e (< %e 1.234)) (lam %e (+ %e 1.0 (* 0.3 (sin <F e>)))) (sin <F>))",
        "(sin (sum (map (lam %i <F i>) (range (mod <I> 3) (mod <I> 5)))))",
        "(@digest (filter (lam %e <B e>) <V>))",
        "(@digest (map (lam (%e %k) <F e k>) (filter (lam (%e %k) <B e k>) (build N (lam %k (tuple <F k> %k))))))",
        "(.mass (sumbuild N (lam %k (@Point (* 0.3 <F k>) <V>))))",
        "(sin (sum (map (lam (%i (%e %u) %b %f) (if %b <F i e u f> %e))"
        " (build 2 (lam %j (@Tagged <I j> (@Point <F j> <V>) <B j> <F>))))))",
    ),
    *forms(
        5,
        "(sin (grad (lam %e <F e>) <F>))",
        "(sin (jvp (lam %u <F u>) <V> <V>))",
        "(sin (jvp (lam (%e %i) <F e i>) (tuple <F> <I>) (tuple <F> (tuple))))",
        "(sin (vjp (lam %e <V e>) <F> <V>))",
        "(sin (.mass (jvp (lam (%e %u) (@Point <F e u> %u)) (@Point <F> <V>) (@Point <F> <V>))))",
        "(sin (.weight (vjp (lam (%i (%e %u) _ %f) <F i e u f>) (@Tagged <I> (@Point <F> <V>) <B> <F>) <F>)))",
        "(let ((%e (* 0.4 (sin <F>))) (%f <F>) (%step (lam (%z : Float) (* %e (cos (+ %z %f))))))"
        " (root (lam %z (- %z (call %step %z))) " + SETTLED.format("%f") + "))",
    ),
    *forms(2, "(sin (* 0.1 (det (@shuffled <M>))))", "(log_abs_det (@shuffled <M>))", factorises=True),
]

VECTORS = [
    *forms(
        1,
        "(+ <V> <F> <V>)",
        "(- <V> <V>)",
        "(- <F> (- <V>))",
        "(sin (* <F> <V> <V>))",
        "(/ <V> (+ (cos <V>) 2.0))",
        "(/ <F> (exp (tanh <V>)))",
        "(log_sigmoid <V>)",
        "(log_softmax <V>)",
        "(if <B> <V> <V>)",
        "(@reverse (@square (erf <V>)))",
        "(set <K> <F> <V>)",
        "(add_at <K> <F> <V>)",
        "(sin (cumsum <V>))",
        "(sort " + APART + ")",
        "(gather <V> (argsort " + APART + "))",
        "(slice <K> N (concat <V> <V>))",
        "(diagonal <M>)",
        "(sin (mul <M> <V>))",
        "(.place (ts_scale (sin <F>) (@Point <F> <V>)))",
        "(let (%e <F>) (prefix (lam (%f %g) (+ %f %g %e)) <V>))",
        "(reduce (lam (%u %v) (* %u %v)) (constVec N 1.0) (Vec_init (cos <V>) (cos <V>) <V>))",
        "(index 1 (prefix (lam (%u %v) (+ %u %v)) (Vec_init <V> <V> <V>)))",
    ),
    *forms(
        3,
        "(build N (lam %k <F k>))",
        "(map (lam %e <F e>) <V>)",
        "(map2 (lam (%e %f) <F e f>) <V> <V>)",
        "(map (lam ((%e %k) %f) <F e k f>) (map2 (lam (%g %l) (tuple (tuple %g %l) <F g>)) <V> (range N)))",
        "(scan (lam (%e %f) (sin <F e f>)) <F> <V>)",
        "(gather <V> (argsort (build N (lam %k (mod <I k> 3)))))",
        "(@twice (lam %u (sin <V u>)) <V>)",
        "(@repeat (lam %u (sin <V u>)) (mod <I> 4) <V>)",
        "(@midpoint (lam (%e %u) <V e u>) 0.3 <V>)",
        "(.place (@midpoint (lam (_ (%e %u)) (@Point <F e u> <V e u>)) 0.3 (@Point <F> <V>)))",
        "(iterate N (lam (%u %k) (set %k (sin <F u k>) %u)) <V>)",
        "(iterate N (lam (%u %k) (add_at <K k> <F k> %u)) <V>)",
        "(.place (iterate 2 (lam ((%e %u) %i) (@Point (sin <F e u>) (sin <V e u i>))) (@Point <F> <V>)))",
        "(get$2$2 (while (lam (%i %u) (&& (< %i 2) <B u>))"
        " (lam (%i %u) (tuple (+ %i 1) (sin <V u i>))) (tuple 0 <V>)))",
    ),
    *forms(
        5,
        "(sin (grad (lam %u <F u>) <V>))",
        "(sin (jvp (lam %u <V u>) <V> <V>))",
        "(sin (vjp (lam %u <V u>) <V> <V>))",
        "(sin (.place (vjp (lam (%e %u) <V e u>) (@Point <F> <V>) <V>)))",
    ),
    *forms(
        12,
        "(sin (mul (jacobian (lam %u <V u>) <V>) <V>))",
        "(sin (mul (transpose (jacobian (lam %u (concat <V u> %u)) <V>)) (concat <V> <V>)))",
        "(sin (@times (sparse_jacobian (lam %u <V u>) <V>) <V>))",
        "(let ((%s (lam (%u : Vec Float) <V u>)) (%v <V>) (%p (jacobian_pattern %s %v)))"
        " (sin (@times (tuple (get$1$3 %p) (get$2$3 %p) (jacobian_values %s %p %v)) <V>)))",
    ),
    *forms(
        20,
        "(sin (mul (hessian (lam %u <F u>) <V>) <V>))",
        "(sin (@times (sparse_hessian (lam %u (dot <V u> <V u>)) <V>) <V>))",
        "(let ((%s (lam (%u : Vec Float) <F u>)) (%v <V>) (%p (hessian_pattern %s %v)))"
        " (sin (@times (tuple (get$1$3 %p) (get$2$3 %p) (hessian_values %s %p %v)) <V>)))",
    ),
    *forms(
        2,
        "(solve (@shuffled <M>) <V>)",
        "(solve_lower (@dominant <M>) <V>)",
        "(solve_upper (@dominant <M>) <V>)",
        "(sin (mul (cholesky (@dominant <M>)) <V>))",
        "(sin (mul (* 0.1 (@symmetric_square (@dominant <M>))) <V>))",
        "(mul (inverse (@shuffled <M>)) <V>)",
        factorises=True,
    ),
    *forms(
        5,
        "(let ((%u (* 0.4 (sin <V>))) (%v <V>) (%step (lam (%z : Vec Float) (* %u (cos (+ (@reverse %z) %v))))))"
        " (root (lam %z (- %z (call %step %z))) " + SETTLED.format("%v") + "))",
        factorises=True,
    ),
]

MATRICES = [
    *forms(1, "(outer <V> <V>)", "(+ <M> (* <F> (identity N)))", "(sin (* <M> (transpose <M>)))", "(tanh (- <M>))"),
    *forms(6, "(build (tuple N N) (lam (%k %l) <F k l>))"),
    *forms(
        2,
        "(solve (@shuffled <M>) <M>)",
        "(solve_lower (@dominant <M>) <M>)",
        "(solve_upper (@dominant <M>) <M>)",
        "(cholesky (@dominant <M>))",
        factorises=True,
    ),
]

INTEGERS = forms(
    1,
    "(+ <I> <I> 1)",
    "(mod (* <I> <I> 3) 11)",
    "(/ <I> 2)",
    "(search_sorted (sort <V>) 0.123)",
    "(index <K> (cumsum (range 1 (+ N 1))))",
    "(index <K> (sort (build N (lam %k (mod (* 5 (+ %k <I>)) 7)))))",
    "(@twice (lam %i (+ %i <I>)) <I>)",
)

BOOLS = forms(
    1,
    *[f"({operator} <F> 0.123)" for operator in ("<", ">", "<=", ">=")],
    "(== 0 (mod <I> 2))",
    "(!= <I> <I>)",
    "(&& <B> <B> <B>)",
    "(|| <B> <B>)",
    "(|| (is_nan <F>) <B>)",
    # The read is out of range unless the test before it settles the answer.
    "(let (%i <I>) (&& (< %i N) (> (index %i <V>) 0.123)))",
    "(let (%i <I>) (|| (>= %i N) (> (index %i <V>) 0.123)))",
)

FORMS = {"F": FLOATS, "V": VECTORS, "M": MATRICES, "I": INTEGERS, "B": BOOLS}

#!/usr/bin/env python3
"""Takes every primitive and prelude function through both modes and all four second derivatives."""

import argparse
import os
import random
import re
import sys

from checks import MODES, Report, Subject, derivatives_of, examine
from ks_types import BOOL, FLOAT, INTEGER, STRING, Tensor, Type, Value, argument_type, tuple_of, vec
from reach import built_in_functions, words
from runner import Call, Ksc, Options

BATCH = 6  # The C++ compiler is slow over a function with hundreds of parameters.
RNG = random.Random(0)

F, V, M, CUBE = FLOAT, vec(FLOAT), Tensor((None, None), FLOAT), Tensor((None, None, None), FLOAT)
ROWS, PAIR = vec(V), tuple_of(F, V)


def numbers(*sizes: int) -> Value:
    return [numbers(*sizes[1:]) for _ in range(sizes[0])] if sizes else round(RNG.uniform(-1, 1), 4)


# A case is a function of those of these variables that it names.
VARIABLES = {
    "x": (F, 0.37),
    "y": (F, 1.62),
    "z": (F, -2.3),
    "n": (INTEGER, 3),
    "yes": (BOOL, True),
    "text": (STRING, "a"),
    "u": (V, numbers(11)),
    "v": (V, numbers(11)),
    "w": (V, numbers(4)),
    "m": (M, numbers(3, 4)),
    "b": (M, numbers(4, 5)),
    "cube": (CUBE, numbers(2, 3, 2)),
    "rows": (ROWS, [numbers(2), [], numbers(5)]),
    "grid": (ROWS, numbers(4, 3)),
    "pair": (PAIR, [0.8, numbers(3)]),
    "picks": (vec(INTEGER), [2, 0, 2, 1]),
    "general": (M, [[0.4, 2.1, -0.3], [1.9, 0.2, 0.6], [-0.5, 0.7, 2.4]]),  # It needs pivoting.
    "definite": (M, [[1.1, 0.9, -0.8], [0.3, 2.2, 0.1], [-0.4, 0.5, 3.3]]),  # By its lower triangle.
}


def each(result: Type, template: str, names: str) -> list[tuple[Type, str]]:
    return [(result, template.format(name)) for name in names.split()]


UNARY = "neg abs exp expm1 log log1p sqrt sin cos tan asin acos atan sinh cosh tanh erf erfc lgamma digamma"
STEP = "(lam (s : Tuple Float Float) (sin (add (mul s) x)))"
BINS = "(constVec 4 (tuple))"
ENTRY = "(tuple (index i picks) (mul x (index i w)))"
ENTRIES = f"(tuple {ENTRY} (tuple i (index i v)))"
# A size that is known when compiling spares the C++ compiler Eigen.
GENERAL, DEFINITE = (f"(slice (tuple 0 0) (tuple 3 3) {name})" for name in ("general", "definite"))
THREE = "(slice 0 3 w)"
BAND = "(lam p (build 3 (lam i (* x (index i p) (sin (index (+ i 1) p))))))"
ENERGY = "(lam p (sumbuild 3 (lam i (* x (index i p) (sin (index (+ i 1) p))))))"
SETTLED = "(root (lam p (- p (* x (cos p)))) (stop_gradient (iterate 40 (lam (p _) (* x (cos p))) {})))"

CASES = [
    *each(F, "({} x)", f"{UNARY} sigmoid softplus"),
    *each(F, "({} z)", "abs lgamma digamma sigmoid softplus"),
    *each(F, "({} x y)", "add sub mul div min max pow atan2"),
    *each(F, "({} v)", "sum mean max min logsumexp"),
    *each(V, "({} v)", "exp softmax ts_neg checkpoint $inline $copydown $trace"),
    *each(V, "({} x v)", "mul mymul ts_scale"),
    (F, "(mod z x)"),
    (F, "(pow z n)"),
    (F, "(pow z (neg n))"),
    (F, "(revpow z n x)"),
    (F, "(mul x n)"),
    # Nothing flows through these, but derivatives must get past them.
    *each(F, "(mul z (bool_to_float ({} x y)))", "lt gt lte gte eq ne"),
    *each(F, "(mul z (bool_to_float ({} n 4)))", "lt gt lte gte eq ne"),
    *each(F, "(mul z (to_float ({} n 2)))", "add sub mul div mod min max"),
    *each(F, "(mul z (to_float ({} n)))", "neg abs"),
    *each(F, "(mul z (to_float ({} v)))", "imax imin size shape print"),
    (F, "(if (and yes (or (not yes) (eq text text))) (sin x) (cos x))"),
    (F, "(mul y (add (floor y) (to_float (to_integer y))))"),
    (F, "(mul x (add (pi) ($ranhashdoub n)))"),
    (F, "(assert (gt x 0.0) (add (sqrt x) ($dummy Float)))"),
    (F, "(mul (sin x) (stop_gradient (mul x y)))"),
    # Tensors.
    (V, "(sub u v)"),
    (V, "(sub v x)"),
    (F, "(dot u v)"),
    (V, "(mul m w)"),
    (M, "(matmul m b)"),
    (M, "(transpose m)"),
    (V, "(get$2$2 pair)"),
    (F, "(index n v)"),
    (F, "(index (tuple 1 2 0) cube)"),
    (V, "(index 2 rows)"),
    (F, "(sum cube)"),
    (V, "(sum grid)"),
    (V, "(Vec_init x y x)"),
    (ROWS, "(Vec_init v w)"),
    (M, "(constVec (tuple 2 n) x)"),
    (ROWS, "(constVec n w)"),
    (tuple_of(V, V), "(tuple (delta n 3 w) (delta n 2 v))"),
    (V, "(deltaVec 5 n x)"),
    (Tensor((None, None), V), "(deltaVec (tuple 2 2) (tuple 1 0) w)"),
    (V, "(gather v picks)"),
    (M, "(gather m picks)"),
    (ROWS, "(gather rows picks)"),
    (V, "(scatter_add n picks w)"),
    (ROWS, "(scatter_add n picks grid)"),
    (V, "(slice n 5 v)"),
    (M, "(slice (tuple 1 1) (tuple 2 n) m)"),
    (V, "(concat v w)"),
    (ROWS, "(concat rows grid)"),
    (M, "(reshape (tuple n 4) cube)"),
    (PAIR, "(ts_add pair (ts_scale x (ts_neg pair)))"),
    (F, "(ts_dot (tuple x rows) (tuple y rows))"),
    # Loops.
    (V, "(build 9 (lam (i : Integer) (mul x (index i v))))"),
    (M, "(build (size m) (lam (i : Tuple Integer Integer) (mul x (index i m))))"),
    (ROWS, "(build n (lam (i : Integer) (build i (lam (j : Integer) (mul (index i u) (index j v))))))"),
    (F, "(sumbuild (size v) (lam (i : Integer) (mul (index i u) (index i v))))"),
    (PAIR, "(sumbuild n (lam (i : Integer) (tuple (index i v) (mul x (index i grid)))))"),
    (V, "(map (lam (e : Float) (mul e x)) v)"),
    (V, "(map (lam (e : Vec Float) (dot e e)) rows)"),
    (V, f"(map2 {STEP} u v)"),
    (F, f"(fold {STEP} y v)"),
    (V, "(fold (lam (s : Tuple (Vec Float) (Vec Float)) (concat (mul x (get$1$2 s)) (get$2$2 s))) w rows)"),
    (V, f"(scan {STEP} y v)"),
    (ROWS, "(diag n 4 (lam (i : Integer) (mul x (index i v))))"),
    (tuple_of(V, V), "(unzip (map (lam (e : Float) (tuple (mul x e) (cos e))) v))"),
    (V, f"(buildFromSparse {BINS} 4 (lam (i : Integer) {ENTRY}))"),
    (tuple_of(V, V), f"(buildFromSparseTupled (tuple {BINS} {BINS}) 4 (lam (i : Integer) {ENTRIES}))"),
    (F, f"($check (lam (e : Float) (mul e (exp e))) {STEP} y x z)"),
    (F, "(if (lt ($BENCH (lam (e : Tuple) 1.0)) 0.0) x (sin x))"),
    # Operators.
    *each(F, "({} x y)", "+ - * / hypot logaddexp accumulate"),
    (F, "(* (- x) (log_sigmoid z) (to_float (+ (* n n 2) (- n) (/ (- n 9) 2))))"),
    (F, f"(* z (+ {' '.join(f'(bool_to_float ({name} x y))' for name in ('<', '>', '<=', '>=', '==', '!='))}))"),
    (F, "(if (&& yes (|| (is_nan x) (is_finite x)) (is_nan (nan))) (min x (inf)) y)"),
    (F, "(* x (+ (random_uniform n 1) (random_normal n 2)))"),
    (V, "(/ (* x (+ u v y) (- u)) (- (- y v) (/ x (+ y u))))"),
    (M, "(* (tanh m) (log_sigmoid m))"),
    (V, "(log_softmax v)"),
    # Updates and sequences.
    *each(V, "({} n x v)", "set add_at"),
    *each(M, "({} (tuple 1 n) x m)", "set add_at"),
    (ROWS, "(add_at 1 w (set 1 w rows))"),
    (V, "(iterate n (lam (p i) (set (+ i 1) (* x (index i p)) p)) w)"),
    (F, "(while (lam p (< p y)) (lam p (+ p (sin x))) z)"),
    (F, "(reduce (lam p (* p)) 1.0 w)"),
    (V, "(prefix (lam p (* p)) w)"),
    *each(V, "({} v)", "cumsum sort"),
    (V, "(gather u (argsort v))"),
    (V, "(gather v (concat (range n) (range 2 n)))"),
    (V, "(filter (lam p (< p x)) v)"),
    (F, "(index (search_sorted (sort w) x) v)"),
    # Lams and their derivatives.
    (F, "(let (f (lam (p : Float) (sin (* x p)))) (call f (call f y)))"),
    (V, f"(grad {ENERGY} w)"),
    (V, f"(let ((e slope) (value_and_grad {ENERGY} w)) (* e slope))"),
    (V, f"(jvp {BAND} w (sin w))"),
    (V, f"(vjp {BAND} w {THREE})"),
    (M, f"(jacobian {BAND} w)"),
    (M, f"(hessian {ENERGY} w)"),
    (V, f"(get$3$3 (sparse_jacobian {BAND} w))"),
    (V, f"(get$3$3 (sparse_hessian {ENERGY} w))"),
    (V, f"(jacobian_values {BAND} (jacobian_pattern {BAND} w) w)"),
    (V, f"(hessian_values {ENERGY} (hessian_pattern {ENERGY} w) w)"),
    (F, SETTLED.format("x")),
    (V, SETTLED.format("(Vec_init x x)")),
    # Linear algebra.
    (M, "(* (trace m) (+ (identity n) (outer (diagonal m) (diagonal general))))"),
    (V, f"(* (norm v) (cross {THREE} (diagonal m)))"),
    (V, f"(solve {GENERAL} {THREE})"),
    *each(V, f"({{}} {DEFINITE} {THREE})", "solve_lower solve_upper"),
    *each(F, f"({{}} {GENERAL})", "det log_abs_det"),
    (M, f"(inverse {GENERAL})"),
    (M, f"(cholesky {DEFINITE})"),
    (tuple_of(V, M), f"(let ((values vectors) (eigh {DEFINITE})) (tuple values (* vectors vectors)))"),
]


def squashed(type_: Type, value: str) -> str:
    """The sine of each Float. Without it, the second derivatives of a linear primitive would all be zero."""
    if isinstance(type_, Tensor):
        return f"(map (lam (e : {type_.element}) {squashed(type_.element, 'e')}) {value})"
    if type_ == FLOAT:
        return f"(sin {value})"
    names = [f"part{k}" for k in range(len(type_.parts))]
    return f"(let (({' '.join(names)}) {value}) (tuple {' '.join(map(squashed, type_.parts, names))}))"


def subject(number: int, result: Type, body: str) -> Subject:
    used = {name: variable for name, variable in VARIABLES.items() if name in words(body)}
    types, values = zip(*used.values())
    parameters = " ".join(f"({name} : {type_})" for name, type_ in zip(used, types))
    name = f"case{number}_{re.sub(r'[^A-Za-z0-9]+', '_', body)[1:40].strip('_')}"
    definition = f'(import "linalg.ks")\n(def {name} {result} ({parameters}) {squashed(result, body)})'
    call = Call(definition, name, argument_type(types), result, list(values) if len(values) > 1 else values[0])
    return Subject(call, slopes_are_true="stop_gradient" not in body)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ksc", default="build/bin/ksc")
    parser.add_argument("--backend", choices=["interp", "cpp"], default="cpp")
    parser.add_argument("--only", default="", help="test only the cases that hold this text")
    parser.add_argument("--unscheduled", action="store_true", help="no SIMD or threads, and -O0: far quicker")
    arguments = parser.parse_args()
    skipped = ("--skip", "choose-lanes", "--skip", "threads") if arguments.unscheduled else ()
    cxx = f"{os.environ.get('CXX', 'c++')} -O0" if arguments.unscheduled else ""
    compiler = Options(("--backend", "cpp", "--strict-float", *skipped), cxx=cxx)

    ksc, report = Ksc(arguments.ksc), Report()
    subjects = [subject(k, *case) for k, case in enumerate(CASES) if arguments.only in case[1]]
    for start in range(0, len(subjects), BATCH):
        batch = subjects[start : start + BATCH]
        batch += derivatives_of(ksc, batch * len(MODES), [mode for mode in MODES for _ in batch])
        examine(ksc, batch, compiler if arguments.backend == "cpp" else None, report)

    untested = built_in_functions() - words(" ".join(body for _, body in CASES))
    problems = [*report.findings, *(f"no case calls `{name}`" for name in sorted(untested))]
    problems += [f"a case was {what}" for what in report.counts if what.startswith("skipped")]
    print(report.summary(), *problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())

"""What must hold between a function, its two derivatives and the two back ends.

The interpreter's forward mode is checked against finite differences, and its reverse mode against its forward mode by
the dot-product identity. Compiled code must then give the interpreter's answers. A derivative is a function like any
other, so checking `[fwd f]` and `[rev f]` in this way checks all four second derivatives of f.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ks_types import FLOAT, Type, Value, floats, map_values, scalars, tangent, tuple_of
from runner import INTERPRETER, Call, Failed, Ksc, Options, Outcome, evaluate, evaluate_groups

MODES = ("fwd", "rev")
ROLES = ("value", *MODES)
STEPS = (1e-5, 1e-6)
DIFFERENCE_TOLERANCE = 1e-5
ROUNDING_TOLERANCE = {64: 1e-9, 32: 1e-5}
# An answer's sensitivity is how far it moves when its input moves by this much.
JITTER = {64: 1e-12, 32: 1e-6}
SENSITIVITIES_ALLOWED = 10
LOOSEST_TOLERANCE = 1e-2
# Past this, cancellation leaves too few digits to compare.
LARGEST_USABLE = 1e8


@dataclass(frozen=True)
class Subject:
    call: Call
    slopes_are_true: bool = True  # Not so with `stop_gradient`, or with a rule that differs from its function's slope.
    twin: Call | None = None  # The same function, written another way.


@dataclass(frozen=True)
class Finding:
    subject: Subject
    check: str
    role: str
    call: Call
    message: str

    def __str__(self) -> str:
        return f"{self.call.function}: {self.check}: {self.message}"


@dataclass
class Report:
    findings: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    compared: set = field(default_factory=set)  # Hashes of the programs whose compiled answers were judged.

    def record(self, subject: Subject, check: str, role: str, call: Call, fault: str | None) -> None:
        self.counts[check] += 1
        if fault:
            self.findings.append(Finding(subject, check, role, call, fault))

    def skip(self, reason: str) -> None:
        self.counts[f"skipped: {reason}"] += 1

    def summary(self) -> str:
        return "".join(f"{count:7} {what}\n" for what, count in sorted(self.counts.items()))


def any_number(rng: random.Random) -> float:
    return round(rng.uniform(-1, 1), 3)


def random_tangent(type_: Type, value: Value, seed: str, draw: Callable = any_number) -> Value:
    rng = random.Random(seed)
    return map_values(type_, lambda scalar, _: draw(rng) if scalar == FLOAT else [], value)


def derivative_call(call: Call, mode: str, result: Value) -> Call:
    """Calls a derivative at the same point, on a tangent that depends only on the name and the shapes."""
    source, target, like = call.argument_type, call.result_type, call.argument
    if mode == "rev":
        source, target, like = target, source, result
    name = f"[{mode} {call.function}]"
    argument = [call.argument, random_tangent(source, like, name)]
    return Call(call.definitions, name, tuple_of(call.argument_type, tangent(source)), tangent(target), argument)


def derivatives_of(ksc: Ksc, subjects: list[Subject], modes: Iterable[str]) -> list[Subject]:
    """The derivative of each subject in its mode, as a subject. One that does not run is left out."""
    results = evaluate(ksc, [subject.call for subject in subjects], INTERPRETER)
    return [
        replace(subject, call=derivative_call(subject.call, mode, result), twin=None)
        for subject, mode, result in zip(subjects, modes, results)
        if not isinstance(result, Failed)
    ]


def moved(call: Call, direction: Value, step: float) -> Call:
    def move(scalar: Type, x: Value, dx: Value) -> Value:
        return x + step * dx if scalar == FLOAT else x

    return replace(call, argument=map_values(call.argument_type, move, call.argument, direction))


def calls_for(call: Call, result: Value, roles: Iterable[str], with_steps: bool) -> dict:
    calls = {"value": call} | {mode: derivative_call(call, mode, result) for mode in MODES if mode in roles}
    for step in STEPS if with_steps else ():
        calls[step], calls[-step] = (moved(call, calls["fwd"].argument[1], h) for h in (step, -step))
    return calls


def largest(numbers: Iterable[float]) -> float:
    return max((math.inf if math.isnan(number) else abs(number) for number in numbers), default=0.0)


def dot_product_fault(calls: dict, results: dict) -> str | None:
    def products(mode: str, other: str) -> list[float]:
        type_ = calls[mode].result_type
        return [a * b for _, a, b in scalars(type_, results[mode], calls[other].argument[1])]

    forward, reverse = products("fwd", "rev"), products("rev", "fwd")
    if abs(math.fsum(forward) - math.fsum(reverse)) > ROUNDING_TOLERANCE[64] * (1 + sum(map(abs, forward + reverse))):
        return f"forward mode gives {math.fsum(forward)}, reverse mode {math.fsum(reverse)}"
    return None


def measured_slopes(calls: dict, results: dict) -> tuple[list[float], float] | None:
    """The slopes by central differences, with their tolerance; None near a kink or a jump."""
    at = {step: floats(calls["value"].result_type, results[step]) for h in STEPS for step in (h, -h)}
    middle = floats(calls["value"].result_type, results["value"])
    if any(len(values) != len(middle) for values in at.values()):
        return None
    coarse, fine = ([(a - b) / (2 * h) for a, b in zip(at[h], at[-h])] for h in STEPS)
    tolerance = DIFFERENCE_TOLERANCE * (1 + largest(fine)) + 1e-8 * largest(middle)
    # A kink at the point itself fools every central difference alike, but not this.
    bend = largest((a - 2 * b + c) / STEPS[1] for a, b, c in zip(at[STEPS[1]], middle, at[-STEPS[1]]))
    is_smooth = largest(a - b for a, b in zip(coarse, fine)) < tolerance and bend < 100 * tolerance
    return (fine, tolerance) if is_smooth else None


def check_slopes(report: Report, subject: Subject, calls: dict, results: dict) -> None:
    report.record(subject, "forward against reverse", "rev", calls["rev"], dot_product_fault(calls, results))
    if not subject.slopes_are_true:
        return
    measured = measured_slopes(calls, results)
    if not measured:
        report.skip("finite differences near a kink")
        return
    slopes, tolerance = measured
    pairs = zip(floats(calls["fwd"].result_type, results["fwd"]), slopes, strict=True)
    fault = next((f"{got}, but measured {want}" for got, want in pairs if abs(got - want) > tolerance), None)
    report.record(subject, "forward against finite differences", "fwd", calls["fwd"], fault)


def check_twins(ksc: Ksc, interpreted: list[tuple], report: Report) -> None:
    twinned = [(subject, results["value"]) for subject, _, results in interpreted if subject.twin]
    answers = evaluate(ksc, [subject.twin for subject, _ in twinned], INTERPRETER)
    for (subject, value), answer in zip(twinned, answers):
        type_ = subject.call.result_type
        if isinstance(answer, Failed):
            fault = answer.message
        else:
            allowed = allowed_error(type_, value, [], INTERPRETER.float_bits)
            pairs = zip(floats(type_, value), floats(type_, answer), strict=True)
            fault = next((f"{got}, but {want} plainly" for got, want in pairs if not abs(got - want) <= allowed), None)
        report.record(subject, "against its plain twin", "value", subject.call, fault)


def allowed_error(type_: Type, expected: Value, neighbours: list[Outcome], float_bits: int) -> float | None:
    """How far compiled code may be from the answer. None if that is too sensitive to judge by."""
    if any(isinstance(neighbour, Failed) for neighbour in neighbours):
        return None
    try:
        pairs = [pair for neighbour in neighbours for pair in scalars(type_, expected, neighbour)]
    except ValueError:
        return None
    if any(scalar != FLOAT and want != near for scalar, want, near in pairs):
        return None
    sensitivity = largest(want - near for scalar, want, near in pairs if scalar == FLOAT)
    scale = 1 + largest(floats(type_, expected))
    allowed = ROUNDING_TOLERANCE[float_bits] * scale + SENSITIVITIES_ALLOWED * sensitivity
    return allowed if allowed < LOOSEST_TOLERANCE * scale else None


def agreement_fault(type_: Type, compiled: Value, expected: Value, allowed: float) -> str | None:
    try:
        positions = scalars(type_, compiled, expected)
    except ValueError:
        return f"shapes differ: compiled {compiled}, interpreted {expected}"
    for k, (scalar, got, want) in enumerate(positions):
        if not (abs(got - want) <= allowed if scalar == FLOAT else got == want):
            return f"scalar {k} is {got} compiled, but {want} interpreted"
    return None


def is_usable(report: Report, subject: Subject, call: Call, result: Outcome) -> bool:
    # An overflow on the way may end in `to_integer`.
    if isinstance(result, Failed) and "does not fit in an Integer" not in result.message:
        report.record(subject, "the interpreter runs", "value", call, result.message)
        return False
    if isinstance(result, Failed) or largest(floats(call.result_type, result)) > LARGEST_USABLE:
        report.skip("values too large")
        return False
    return True


def interpret(
    ksc: Ksc, subjects: list[Subject], report: Report, calls_of: Callable[[Subject, Value], dict]
) -> list[tuple]:
    """Each usable subject, with its calls and their results."""
    values = evaluate(ksc, [subject.call for subject in subjects], INTERPRETER)
    usable = [(s, value) for s, value in zip(subjects, values) if is_usable(report, s, s.call, value)]
    groups = [calls_of(subject, value) for subject, value in usable]
    others = [{key: call for key, call in calls.items() if key != "value"} for calls in groups]
    return [
        (subject, calls, results | {"value": value})
        for (subject, value), calls, results in zip(usable, groups, evaluate_groups(ksc, others, INTERPRETER))
        if all(is_usable(report, subject, calls[key], result) for key, result in results.items())
    ]


def neighbouring_answers(ksc: Ksc, groups: list[dict], float_bits: int) -> list[list[dict]]:
    """For each group of calls, the answers that rounding could as well have given."""

    def jittered(call: Call) -> Call:
        # Each number moves the whole way, or the one that matters might hardly move.
        signs = random_tangent(call.argument_type, call.argument, "jitter", lambda rng: rng.choice([-1, 1]))
        return moved(call, signs, JITTER[float_bits])

    runs = [
        evaluate_groups(ksc, [{role: jittered(call) for role, call in calls.items()} for calls in groups], INTERPRETER)
    ]
    if float_bits != INTERPRETER.float_bits:
        # Moving the input does not show what is lost in the middle of a computation.
        runs.append(evaluate_groups(ksc, groups, replace(INTERPRETER, float_bits=float_bits)))
    return [list(answers) for answers in zip(*runs)]


def every_role(_: Subject) -> Iterable[str]:
    return ROLES


def compare(ksc: Ksc, interpreted: list[tuple], options: Options, report: Report, roles: Callable) -> None:
    bits = options.float_bits
    groups = [{role: calls[role] for role in roles(subject)} for subject, calls, _ in interpreted]
    compiled = evaluate_groups(ksc, groups, options)

    def is_doubtful(call: Call, result: Outcome, expected: Value) -> bool:
        if isinstance(result, Failed) or not options.is_run:
            return False
        return bool(
            agreement_fault(call.result_type, result, expected, allowed_error(call.result_type, expected, [], bits))
        )

    # Sensitivity only widens the tolerance, so it is not measured for an answer that is close enough without it.
    doubtful = [
        {role: call for role, call in calls.items() if is_doubtful(call, results[role], expected[role])}
        for calls, results, (_, _, expected) in zip(groups, compiled, interpreted)
    ]
    nearby = neighbouring_answers(ksc, doubtful, bits)
    for (subject, calls, expected), results, neighbours in zip(interpreted, compiled, nearby):
        for role, result in results.items():
            call, fault = calls[role], None
            if isinstance(result, Failed):
                report.record(subject, "compiled code runs", role, call, result.message)
                continue
            if not options.is_run:
                report.record(subject, "the passes run", role, call, None)
                continue
            if role in neighbours[0]:
                allowed = allowed_error(call.result_type, expected[role], [each[role] for each in neighbours], bits)
                if allowed is None:
                    report.skip(f"too sensitive for {bits} bits")
                    continue
                fault = agreement_fault(call.result_type, result, expected[role], allowed)
            report.record(subject, f"compiled against interpreted, in {bits} bits", role, call, fault)
            report.compared.add(hash(call.definitions))


def examine(
    ksc: Ksc,
    subjects: list[Subject],
    options: Options | None,
    report: Report,
    roles: Callable[[Subject], Iterable[str]] = every_role,
    compiled_only: bool = False,
) -> None:
    """Checks the interpreter against itself and, given its options, the compiler in these roles."""

    def calls_of(subject: Subject, value: Value) -> dict:
        return calls_for(subject.call, value, roles(subject) if compiled_only else ROLES, with_steps=not compiled_only)

    interpreted = interpret(ksc, subjects, report, calls_of)
    for subject, calls, results in [] if compiled_only else interpreted:
        check_slopes(report, subject, calls, results)
    if not compiled_only:
        check_twins(ksc, interpreted, report)
    if options:
        compare(ksc, interpreted, options, report, roles)

"""What is too large, too deep or endless is an error with a message, under a cap on memory."""

import json
import resource

from harness import BACKENDS, KscTest

DEPTH = 100_000
GREEDY = """(def tree Float (x : Float) (add (tree (cos x)) (tree (sin x))))
(def stuck Float (x : Float) (stuck (add x 1.0)))
(def square (Tensor 2 Float) (n : Integer) (constVec (tuple n n) 1.0))
(def pick (Tensor 2 Float) (n : Integer) (if (eq n 0) (constVec (tuple 1 1) (tree 1.0)) (square n)))
"""
LONG_SUMS = """
(def wave Float ((v : Vec Float) (c : Integer) (i : Integer)) (mul (index c v) (to_float (mod (mul c i) 10))))
(def nested (Vec (Vec Float)) ((v : Vec Float) (n : Integer))
  (build (size v) (lam (c : Integer) (build (size v) (lam (e : Integer)
    (sumbuild (div n 1000) (lam (j : Integer) (sumbuild 1000 (lam (i : Integer)
      (mul (wave v c (add i j)) (wave v e (add i j))))))))))))
(def lower (Vec (Vec Float)) ((v : Vec Float) (n : Integer))
  (build (size v) (lam (c : Integer) (build (size v) (lam (e : Integer)
    (if (lte e c) (sumbuild n (lam (i : Integer) (mul (wave v c i) (wave v e i)))) 0.0))))))
(def gram (Vec (Vec Float)) ((v : Vec Float) (n : Integer))
  (build (size v) (lam (c : Integer) (build (size v) (lam (e : Integer)
    (sumbuild n (lam (i : Integer) (mul (wave v c i) (wave v e i)))))))))
(def total Float ((v : Vec Float) (n : Integer)) (sum (map (lam (row : Vec Float) (sum row)) (gram v n))))
"""


class Limits(KscTest):
    def setUp(self):
        super().setUp()
        # AddressSanitizer cannot start under a cap, and itself refuses what is too large.
        self.is_sanitized = b"__asan_init" in self.program.read_bytes()
        self.cap = {} if self.is_sanitized else {resource.RLIMIT_AS: 4 * 10**9}

    def refusal(self, *arguments):
        return self.ksc(*arguments, status=1, limits=self.cap).stderr

    def test_a_source_past_a_limit_names_it(self):
        for source, cause in [
            ("(def f Float (x : Float) (" + "[fwd " * 17 + "f" + "]" * 17 + " x))", "at most 16 derivations"),
            ("(def f Float (x : Float) (let (" + "(x (tuple x x))" * 100 + ") 1.0))", "more than 1000000 parts"),
            ("(def f Float (x : " + "(Vec " * 64 + "Float" + ")" * 64 + ") 1.0)", "more than 63 axes"),
        ]:
            self.assertIn(cause, self.refusal("build", self.write("a.ks", source), "-o", "a.h"))
        self.assertIn("larger than 16 MiB", self.refusal("check", "/dev/zero"))

    def test_a_flood_of_errors_is_cut_short(self):
        for source in ("1.5 " * 5000, f"(def f Float () {'x' * 100_000})"):
            self.assertLess(len(self.refusal("check", self.write("a.ks", source))), 20_000)

    def test_deep_nesting_works(self):
        adds, tuples = DEPTH * 3 // 5, DEPTH // 5
        body = "(add x " * adds + "(get$1$1 " * tuples + "(tuple " * tuples + "x" + ")" * DEPTH
        self.write("a.ks", f"(def f Float (x : Float) {body})")
        called = self.ksc("call", "a.ks", "[value_and_grad f]", "2", "--backend", "interp", limits=self.cap)
        self.assertEqual(called.stdout, "[120002.0, 60001.0]\n")
        # Compiling it takes several seconds even so.
        self.ksc("build", "a.ks", "-o", "a.h", limits=self.cap)
        self.assertIn('optimize("O0")', self.read("a.h"))

    def test_a_program_that_asks_too_much_stops_at_its_line(self):
        self.write("a.ks", GREEDY)
        cases = [(0, r"a\.ks:1:.*too deep"), (2**40, r"a\.ks:3:.*(too large|memory)")]
        if not self.is_sanitized:
            cases.append((50_000, r"a\.ks:3:.*memory"))
        for backend in [*BACKENDS, "cuda-sim"]:
            for size, message in cases:
                with self.subTest(backend=backend, size=size):
                    self.assertRegex(self.refusal("call", "a.ks", "pick", str(size), "--backend", backend), message)

    def test_a_tail_call_with_no_way_out_gives_no_answer(self):
        for backend in BACKENDS:
            message = self.refusal("call", self.write("a.ks", GREEDY), "stuck", "1", "--backend", backend)
            self.assertIn("a.ks:2:30: error: recursion never ends", message)

    def test_a_large_array_takes_little_more_than_its_bytes(self):
        rows = 5_000_000
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, 2), }}\n".encode()
        items = bytes(range(64)) * (rows // 8)
        self.write("m.npy", b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + items)
        self.write("a.ks", "(def same (Vec (Vec Float)) (m : Vec (Vec Float)) m)")
        self.ksc("call", "a.ks", "same", "[]")  # The C++ compiler needs more.
        cap = {} if self.is_sanitized else {resource.RLIMIT_DATA: 8 * len(items)}
        self.ksc("call", "a.ks", "same", "m.npy", "--output", "m.npz", "--threads", "1", limits=cap)
        self.ksc("call", "a.ks", "same", "m.npz", "--output", "again.npy", "--threads", "1", limits=cap)
        self.assertTrue((self.folder / "again.npy").read_bytes().endswith(items))

    def test_a_product_stores_no_operand_along_a_long_sum(self):
        self.write("a.ks", LONG_SUMS)
        cap = {} if self.is_sanitized else {resource.RLIMIT_DATA: 400 * 10**6}
        side, length = 12, 10_000_000
        # Sums of whole numbers, which are exact in any order.
        cycle = [[sum((c * i % 10) * (e * i % 10) for i in range(10)) for e in range(side)] for c in range(side)]
        gram = [[length // 10 * value for value in row] for row in cycle]
        lower = [row[: c + 1] + [0] * (side - c - 1) for c, row in enumerate(gram)]
        slopes = [[2 * sum(row) for row in gram], []]
        for name, expected in {"gram": gram, "nested": gram, "lower": lower, "[grad total]": slopes}.items():
            with self.subTest(name):
                command = ["call", "a.ks", name, "--float", "64", "--threads", "1", json.dumps([1] * side)]
                self.ksc(*command, "1")  # The C++ compiler needs more.
                self.assertEqual(json.loads(self.ksc(*command, str(length), limits=cap).stdout), expected)

    def test_a_size_that_overflows_is_refused_before_the_call(self):
        self.write("a.ks", "(def f Float (m : Tensor 2 Float) (sum m))")
        self.assertIn("out of memory", self.refusal("bench", "a.ks", "f", "--size", str(2**40), "--backend", "interp"))

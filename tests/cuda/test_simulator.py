"""The simulator catches what a GPU would punish, and the CUDA interface works under it."""

import ctypes
import re
import subprocess
import unittest
from pathlib import Path

from harness import CXX, ROOT, KscTest

HERE = Path(__file__).parent
STRICT = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


# They trace a sparsity pattern, or put a row of another length into a tensor.
NEED_THE_HOST = {"sparse_hessian_of_a_chain", "sparse_jacobian_of_a_stencil", "a_row_is_updated_after_it_is_replaced"}


class Simulator(KscTest):
    def compile(self, source, *flags):
        include = Path(self.ksc("--include-dir").stdout.strip())
        folders = [include, include / "ks/cuda/sim", self.folder, HERE, ROOT / "tests/generated"]
        command = [*CXX, *STRICT, *flags, *(f"-I{folder}" for folder in folders), "-x", "c++", source, "-o", "app"]
        compiled = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(compiled.returncode, 0, compiled.stderr[:4000])

    def application(self, *arguments, seed=0):
        environment = {**self.environment, "KSC_SIM_SEED": str(seed)}
        command = [self.folder / "app", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def test_faults(self):
        self.compile(HERE / "faults.cu")
        for fault, message in {
            "host-read": "host code has touched device memory",
            "overrun": "out of range",
            "underrun": "out of range",
            "host-pointer": "outside device memory",
            "barrier": "others never reach",
            "race-in-a-block": "race on global memory",
            "race-of-blocks": "race on global memory",
            "race-with-an-atomic": "race on global memory",
            "no-barrier": "race on shared memory",
            "only-a-shuffle": "race on shared memory",
            "only-the-warp": "race on shared memory",
            "not-cooperative": "not cooperative",
        }.items():
            with self.subTest(fault):
                finished = self.application(fault)
                self.assertEqual(finished.returncode, 1)
                self.assertIn(message, finished.stderr)
        self.assertIn("invalid configuration", self.application("empty-grid").stdout)
        self.assertEqual(self.application("no-race").returncode, 0)
        for fault in ("a-wait", "a-malloc", "the-default-stream"):
            self.assertIn("previous error during capture", self.application(f"capture-{fault}").stdout, fault)
        self.assertEqual(float(self.application("no-wait").stdout), 7)

        first, again, other = ([int(n) for n in self.application("order", seed=s).stdout.split()] for s in (1, 1, 2))
        self.assertEqual(sorted(first), list(range(32)))
        self.assertEqual(first, again)
        self.assertNotEqual([n // 8 for n in first], [n // 8 for n in other])
        self.assertNotEqual([n % 8 for n in first], [n % 8 for n in other])

    def test_the_interface(self):
        self.ksc("build", HERE / "interface.ks", "-o", "library.cuh", "--include", "bodies.cuh")
        self.compile(HERE / "interface.cu", "-O1", "-pthread")
        finished = self.application(seed=3)
        self.assertEqual((finished.returncode, finished.stderr), (0, ""))

    def test_products_of_any_strides(self):
        self.compile(HERE / "products.cu")
        self.environment["KSC_SIM_TRACE"] = "1"
        finished = self.application()
        self.assertEqual(finished.returncode, 0, finished.stderr[-200:])
        for way in ("product 1 times", "product 3 times", "launch"):
            self.assertGreater(finished.stderr.count(way), 10, way)

    @unittest.skipIf(has_driver(), "this machine has an NVIDIA driver")
    def test_a_missing_gpu_is_an_error(self):
        self.write("hello.ks", '(def main Integer () (print "hello"))')
        finished = self.ksc("run", "hello.ks", "--backend", "cuda", status=1)
        self.assertEqual(finished.stdout, "")
        self.assert_holds(finished.stderr, "no driver", "--backend cuda-sim")

    def test_a_parallel_loop_on_the_host_is_reported(self):
        self.write(
            "host.ks",
            """(def halves Float (x : Float) (if (lt x 1.0) x (mul (halves (div x 3.0)) (halves (div x 2.0)))))
               (def deep (Vec Float) (v : Vec Float) (map (lam (x : Float) (halves x)) v))
               (def sized (Vec Float) (ns : Vec Integer)
                 (map (lam (n : Integer) (index 0 (softmax (build n (lam (i : Integer) (sin (to_float i))))))) ns))
               (def plain (Vec Float) (rows : Vec (Vec Float)) (map (lam (row : Vec Float) (logsumexp row)) rows))""",
        )
        warnings = self.ksc("build", "host.ks", "-o", "host.cuh").stderr.splitlines()
        self.assertEqual(len(warnings), 1, warnings)
        self.assert_holds(warnings[0], "host.ks:2:", "`halves`, which recurses")
        self.assertIn("runs on the host", self.explain("host.ks", "deep"))
        self.assert_holds(self.explain("host.ks", "sized"), "a kernel", "waits for the size of its largest temporary")

    def explain(self, *arguments):
        return self.ksc("explain", *arguments, "--backend", "cuda").stdout

    def test_explain_says_how_threads_map_to_loops_and_where_temporaries_live(self):
        self.assert_holds(
            self.explain(ROOT / "bench/kernels/rows.ks", "[rev layer_norms]"),
            "a kernel, with a team of threads for each iteration",
            "shared by the threads of a team, 16 bytes at a time",
            "staged in shared memory",
            "each thread keeps its own part",
            "each team sums its own additions",
        )
        self.assertIn("adds atomically", self.explain(ROOT / "bench/kernels/layouts.ks", "[rev embed]"))

    def test_no_conformance_case_runs_a_parallel_loop_on_the_host(self):
        for case in sorted((ROOT / "tests/conformance").glob("*/*.ks")):
            if case.parent.name == "errors" or case.stem.startswith("error_") or case.stem in NEED_THE_HOST:
                continue
            with self.subTest(case.name):
                self.assertNotIn("warning", self.ksc("build", case, "--export=main=run", "-o", "case.cuh").stderr)

    def test_no_kernel_or_model_runs_a_parallel_loop_on_the_host(self):
        for file in (ROOT / "bench/kernels").glob("*.ks"):
            names = re.findall(r"^\(def (\w+)", file.read_text(encoding="utf-8"), re.MULTILINE)
            exports = [
                f"--export={form.format(name)}" for name in names if name != "range" for form in ("{}", "[rev {}]")
            ]
            self.assertEqual(self.ksc("build", file, "-o", "out.cuh", *exports).stderr, "")
        for model in ("mlp", "kan", "gpt", "vit"):
            command = ["build", ROOT / f"examples/models/{model}.ks", "-o", "out.cuh", "--export=loss"]
            self.assertEqual(self.ksc(*command, "--export=[grad loss]", "--wrt=net").stderr, "")


if __name__ == "__main__":
    unittest.main()

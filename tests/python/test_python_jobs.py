"""Whole jobs against their twins in JAX, and what becomes of their loops."""

import importlib
import inspect
import pkgutil

import jax
import jobs
from comparing import interpret
from numpy.testing import assert_allclose
from shared import PackageTest

import ksc

JOBS = {each.name: importlib.import_module(f"jobs.{each.name}") for each in pkgutil.iter_modules(jobs.__path__)}
# The loops over a batch, pixels, springs or edges.
PARALLEL = {
    "cloth": ["for s in", "for i in"],
    "ctc": ["for b, label in", "for s, token in"],
    "molecules": ["for i, here in", "for j in", "for left, centre, right in"],
    "newton": ["for temperature, feed, outlet in"],
    "pose_graph": ["for (i, j), z, omega in"],
    "splat": ["for row in", "for column in"],
}


class Jobs(PackageTest):
    def test_values_and_gradients(self):
        for name, module in JOBS.items():
            with self.subTest(name), jax.enable_x64(True):
                arguments = module.inputs(module.SMALL)
                fixed = {k: arguments[k] for k in getattr(module, "STATIC", ())}

                def twin(*traced, module=module, fixed=fixed):
                    return module.twin(*(fixed.get(k, each) for k, each in enumerate(traced)))

                expected = jax.jit(jax.value_and_grad(twin, module.WRT))(*arguments)
                found = interpret(ksc.value_and_grad(module.job, module.WRT), *arguments)
                for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
                    assert_allclose(ours, theirs, rtol=1e-7, atol=1e-10)

    def test_loops_are_found_to_be_parallel(self):
        for name, loops in PARALLEL.items():
            module = JOBS[name]
            size = module.FULL if name == "ctc" else module.SMALL  # Its small loops are unrolled.
            report = str(ksc.function(module.job).explain(*module.inputs(size)))
            lines = inspect.getsource(module).splitlines()
            for loop in loops:
                with self.subTest(f"{name}: {loop}"):
                    number = next(k for k, line in enumerate(lines, 1) if loop in line)
                    remarks = report.partition(f"{name}.py:{number}:")[2].partition(f"{name}.py:")[0]
                    self.assertIn("it is a parallel loop", remarks)

    def test_no_parallel_loop_stays_on_the_host(self):
        for name, module in JOBS.items():
            with self.subTest(name):
                gradient = ksc.value_and_grad(module.job, module.WRT)
                report = str(gradient.explain(*module.inputs(module.SMALL), backend="cuda"))
                self.assertIn("kernel", report)
                self.assertNotRegex(report, "warning: .*host")

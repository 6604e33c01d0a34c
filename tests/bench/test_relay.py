"""The relay between a GradBench eval and its tools, which are small programs here."""

import contextlib
import io
import sys
import unittest
from pathlib import Path

from bench.driver.child import Child
from bench.driver.errors import BenchError
from bench.driver.settings import Settings
from bench.gradbench.relay import Relay

EVAL = """
import json
def ask(message):
    print(json.dumps(message), flush=True)
    return json.loads(input())
assert ask({"id": 0, "kind": "define", "module": "toy"})["success"]
question = {"module": "toy", "function": "square", "description": "x=3", "input": {"x": 3}}
answer = ask({"id": 1, "kind": "evaluate", **question})
print(json.dumps({"id": 2, "kind": "analysis", "of": 1, "valid": answer["output"] == {"y": [9]}, "error": "not 9"}))
"""

TOOL = """
import json, sys
for line in sys.stdin:
    timings = [{"name": name, "nanoseconds": n} for name, n in [("load", 1), ("evaluate", 3e9), ("evaluate", 2e9)]]
    answer = {"id": json.loads(line)["id"], "success": True, "output": {"y": %s}, "timings": timings}
    print(json.dumps(answer), flush=True)
"""


class Relaying(unittest.TestCase):
    def relay(self, *ours, evaluator=EVAL, **peers):
        self.messages = io.StringIO()
        with contextlib.ExitStack() as stack, contextlib.redirect_stderr(self.messages):

            def start(name, program):
                return stack.enter_context(Child(name, [sys.executable, "-c", program]))

            tools = [start(f"ksc {k}", TOOL % output) for k, output in enumerate(ours)]
            others = [start(name, program) for name, program in peers.items()]
            return Relay(start("the eval", evaluator), tools[0], tools, others, Settings(Path(), Path(), turns=2)).run()

    def test_only_tools_that_agree_are_timed(self):
        rows = self.relay([9], close=TOOL % [9.0001], far=TOOL % [9.1], short=TOOL % [], dead="exit(3)")
        self.assertEqual(
            [(each.case, each.contender, each.samples) for each in rows],
            [("gradbench/toy/square/x=3", name, [2, 2]) for name in ("ksc 0", "close")],
        )
        for message in ("far differs", "short differs", "dead ended with status 3"):
            self.assertIn(message, self.messages.getvalue())

    def test_a_wrong_answer_of_ksc_fails_the_eval(self):
        with self.assertRaisesRegex(BenchError, "refused ksc's answer to gradbench/toy/square/x=3: not 9"):
            self.relay([8])
        with self.assertRaisesRegex(BenchError, "ksc 1 differs"):
            self.relay([9], [8])

    def test_a_broken_eval(self):
        for program, message in [
            ("", "validated no answer"),
            ("print('hello')", "not a message"),
            ("exit(2)", "status 2"),
        ]:
            with self.assertRaisesRegex(BenchError, message):
                self.relay([9], evaluator=program)

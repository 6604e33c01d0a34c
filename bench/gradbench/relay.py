"""Stands between one of GradBench's evals and several tools, and times the tools on each input that proves valid."""

import json
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

from bench.driver.child import Child
from bench.driver.errors import BenchError
from bench.driver.progress import report, status
from bench.driver.race import race, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import Settings

TURN_SECONDS = 0.04
TOLERANCE = 1e-4  # GradBench's.

Message = dict[str, Any]


def parse(sender: Child, line: str) -> Message:
    try:
        return dict(json.loads(line))
    except (TypeError, ValueError) as error:
        raise BenchError(f"{sender.name} printed `{line[:80]}`, which is not a message") from error


def ask(tool: Child, message: Message) -> Message:
    answer = parse(tool, tool.ask(json.dumps(message)))
    if answer.get("success") is False:
        raise BenchError(f"{tool.name} failed: {str(answer.get('error')).strip()[-400:]}")
    return answer


def lasting(message: Message, seconds: float) -> Message:
    is_repeatable = isinstance(message["input"], dict)
    return message | {"input": message["input"] | {"min_runs": 1, "min_seconds": seconds}} if is_repeatable else message


def agree(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(agree(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return abs(a - b) <= TOLERANCE * max(1, abs(a) + abs(b)) < math.inf
    return bool(a == b)


def best_seconds(tool: Child, message: Message) -> float:
    timings = ask(tool, lasting(message, TURN_SECONDS)).get("timings") or []
    if not (times := [timing["nanoseconds"] for timing in timings if timing["name"] == "evaluate"]):
        raise BenchError(f"{tool.name} gave no timing")
    return float(max(1, min(times)) * 1e-9)


@dataclass
class Relay:
    evaluator: Child
    judged: Child  # The eval validates this tool's answers, and the others' must agree with them.
    ours: list[Child]  # These and the peers are timed.
    peers: list[Child]
    settings: Settings

    def agreeing_tools(self, case: str, message: Message, output: Any) -> list[Child]:
        """A peer that is wrong is left out of this row, but ksc fails the eval."""
        tools = []
        for tool in self.ours + self.peers:
            try:
                if tool is not self.judged and not agree(ask(tool, lasting(message, 0)).get("output"), output):
                    raise BenchError(f"{tool.name} differs from the valid answer")
                tools.append(tool)
            except BenchError as error:
                if tool in self.ours:
                    raise
                report(f"  Left out of {case}: {error}")
        return tools

    def time(self, case: str, message: Message, output: Any) -> list[Measurement]:
        tools = self.agreeing_tools(case, message, output)
        return race((turn_of(case, tool.name, partial(best_seconds, tool, message)) for tool in tools), self.settings)

    def run(self) -> list[Measurement]:
        rows: dict[str, list[Measurement]] = {}
        awaiting_verdict: dict[int, tuple[str, Message, Any]] = {}
        while line := self.evaluator.receive_unless_done():
            message = parse(self.evaluator, line)
            answer = {"id": message.get("id")}
            match message.get("kind"):
                case "define":
                    answer["success"] = True
                case "evaluate":
                    parts = ("gradbench", message["module"], message["function"], message.get("description"))
                    status(f"checking {(case := '/'.join(filter(None, parts)))}")
                    answer = ask(self.judged, lasting(message, 0))
                    awaiting_verdict[message["id"]] = case, message, answer["output"]
                case "analysis":
                    case, question, output = awaiting_verdict.pop(message["of"])
                    if not message["valid"]:
                        raise BenchError(f"the eval refused ksc's answer to {case}: {message.get('error')}")
                    if case not in rows:
                        report(f"  {case}")
                        rows[case] = self.time(case, question, output)
                case "end":
                    break
            self.evaluator.send(json.dumps(answer))
        if not rows:
            raise BenchError("the eval validated no answer")
        return [each for row in rows.values() for each in row]

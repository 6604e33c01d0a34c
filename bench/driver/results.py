"""A run's figures, and their JSON file."""

import dataclasses
import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.driver.errors import BenchError

FORMAT = 1
TIME = "time"  # In seconds. Every other quantity is in bytes.


@dataclass(frozen=True)
class Measurement:
    case: str  # SUITE/..., as in models/kan/gradient/100
    threads: int
    contender: str
    samples: list[float]  # One for each turn.
    quantity: str = TIME

    @property
    def key(self) -> tuple[str, int, str, str]:
        return self.case, self.threads, self.contender, self.quantity

    @property
    def best(self) -> float:
        return min(self.samples)

    @property
    def noise(self) -> float:
        """How far the median turn is above the best, as a share of it."""
        return statistics.median(self.samples) / self.best - 1


@dataclass
class Run:
    machine: dict[str, str]
    measurements: list[Measurement] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def save(run: Run, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text(json.dumps({"format": FORMAT, **dataclasses.asdict(run)}, indent=1) + "\n", encoding="utf-8")
    partial.replace(path)


def parse_measurement(fields: Any) -> Measurement:
    measurement = Measurement(**fields)
    if tuple(map(type, measurement.key)) != (str, int, str, str):
        raise ValueError(f"{measurement.key} names no measurement")
    if not measurement.samples or not all(0 < sample < math.inf for sample in measurement.samples):
        raise ValueError(f"{measurement.case} needs positive samples")
    return measurement


def load(path: Path) -> Run:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != FORMAT:
            raise ValueError(f"its format is {saved['format']}, not {FORMAT}")
        measurements = [parse_measurement(fields) for fields in saved["measurements"]]
        return Run(dict(saved["machine"]), measurements, list(saved["failures"]))
    except KeyError as error:
        raise BenchError(f"{path} is not a saved run: it has no {error}") from error
    except (TypeError, ValueError) as error:
        raise BenchError(f"{path} is not a saved run: {error}") from error

"""How the suite `first_calls` keeps apart what is built once for a machine. A stand-in plays the compiler."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench.first_calls import suite


def first_calls(contender, work, machine_cache, results):
    """Takes 1 second, and 10 more to build the one file that this work needs."""
    needed = machine_cache / "ksc" / work
    seconds = 1 if needed.exists() else 11
    needed.parent.mkdir(parents=True, exist_ok=True)
    needed.touch()
    return {"total": seconds}


class MachineCache(unittest.TestCase):
    def test_only_a_new_machine_counts_what_is_built_once(self):
        with tempfile.TemporaryDirectory() as folder, mock.patch.object(suite, "first_calls", first_calls):
            for name, expected in [
                ("new_machine", {"total": 11}),
                ("gelu", {"total": 1}),
                ("gpt", {"total": 1, "with_setup": 11}),
                ("gpt", {"total": 1}),
                ("new_machine", {"total": 11}),
            ]:
                turn = suite.take_turn(f"first_calls/{name}", "ksc", Path(folder, "cache"), Path(folder, "results"))
                self.assertEqual({case.rpartition("/")[2]: each for (case, _), each in turn.items()}, expected, name)

"""Runs those of the page's cases that a saved run lacks."""

import dataclasses
import os
from pathlib import Path

from bench.driver import results, runner
from bench.driver.errors import BenchError
from bench.driver.machine import describe_machine
from bench.driver.progress import report
from bench.driver.results import Run
from bench.driver.settings import Settings, Suite, selects
from bench.figures.selection import Part

MAY_CHANGE = ("date", "commit")  # Between sittings. The compiler's build may not.


def resume(path: Path, machine: dict[str, str]) -> Run:
    """The saved run, if there is one. What failed in it is tried again."""
    if not path.exists():
        return Run(machine)
    run = results.load(path)
    for fact in dict.fromkeys([*machine, *run.machine]):
        then, now = run.machine.get(fact, "unknown"), machine.get(fact, "unknown")
        if fact not in MAY_CHANGE and then != now:
            raise BenchError(f"the {fact} of {path} is {then}, but here it is {now}: start a new run with --output")
    return Run(run.machine, run.measurements)


def remaining(parts: list[Part], suites: dict[str, Suite], run: Run, patterns: list[str]) -> list[runner.Job]:
    """A case that several parts name belongs to the first."""
    taken = {(each.case, each.threads) for each in run.measurements}
    cores, jobs = len(os.sched_getaffinity(0)), []
    for part in (part for part in parts if part.threads <= cores):
        for job in runner.plan(suites, part.patterns, [part.threads]):
            known = [case for case, threads in taken if threads == job.threads]
            lacking = [case for case in job.cases if not any(selects([part.rows or case], row) for row in known)]
            taken |= {(case, job.threads) for case in lacking}
            if cases := [case for case in lacking if selects(patterns, case)]:
                jobs.append(dataclasses.replace(job, cases=cases, settings=part.settings))
    return jobs


def complete(parts: list[Part], suites: dict[str, Suite], patterns: list[str], settings: Settings, path: Path) -> Run:
    for pattern in patterns:
        if not remaining(parts, suites, Run({}), [pattern]):
            raise BenchError(f"none of the page's cases matches `{pattern}`")
    run = resume(path, describe_machine(settings))
    jobs = runner.prepare(remaining(parts, suites, run, patterns), settings, run, may_skip=not patterns)
    results.save(run, path)
    runner.execute(jobs, settings, run, after_each_case=lambda: results.save(run, path))
    lacking = sum(len(job.cases) for job in remaining(parts, suites, run, []))
    report(f"Saved {path}, which lacks {lacking or 'none'} of the page's cases")
    return run

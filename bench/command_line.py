"""Checks and times ksc beside its peers. bench/README.md has the method.

scripts/bench install                                  the peers and matplotlib, and the build of ksc
scripts/bench run                                      every suite
scripts/bench run models/kan 'models/vit_*/*/4' --threads 1 2 --chart models.svg
scripts/bench run models/gpt/step --contenders ksc --optimize all
scripts/bench compare current.json previous.json
scripts/bench figures --gradbench CHECKOUT             the manual's page of figures
"""

import argparse
import dataclasses
import os
import shutil
import time
from functools import partial
from pathlib import Path

from bench.driver import chart, results, runner
from bench.driver.comparison import compare
from bench.driver.errors import BenchError, require
from bench.driver.machine import describe_machine
from bench.driver.progress import report
from bench.driver.settings import MODES, PEER_PACKAGES, ROOT, Settings, Suite, selects
from bench.driver.tables import tables
from bench.figures import measure, page, selection
from bench.suites import SUITES


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"`{text}` is not a positive whole number")
    return int(text)


def named_command(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    if not name or not command.strip():
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=COMMAND")
    return name, command


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str, *files: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        for file in files:
            command.add_argument(file, type=Path)
        about = "the start of a case's name, as in models/kan; each part may be a glob (default: all)"
        command.add_argument("patterns", nargs="*", default=[], metavar="CASE", help=about)
        return command

    add("list", "name the cases")
    run = add("run", "check and time cases, print their tables, and save them as JSON")
    add("show", "print the tables of a saved run", "saved")
    add("chart", "draw a saved run, as .svg, .png or .pdf", "saved", "picture")
    add("compare", "set two saved runs side by side, and mark changes beyond the noise", "current", "previous")
    figures = add(
        "figures", "run the cases of the page of figures that its saved run lacks; with no CASE, write the page"
    )
    rewrite = add("page", "write the page of figures from a saved run", "saved")

    for command in (run, figures):
        option = command.add_argument
        option("--ksc", default=ROOT / "build/bin/ksc", help="default: build/bin/ksc")
        option("--folder", type=Path, default=ROOT / "build-bench", help="for programs, caches and runs (build-bench)")
        option("--gradbench", type=Path, metavar="CHECKOUT", help="a checkout of GradBench, for its evals and tools")
    figures.add_argument("--output", type=Path, metavar="JSON", help="resumed if it exists (FOLDER/runs/figures.json)")
    for command in (figures, rewrite):
        command.add_argument("--page", type=Path, default=ROOT / "docs/figures.md", help="default: docs/figures.md")

    option = run.add_argument
    option("--contenders", nargs="+", default=[], metavar="NAME", help="such as ksc, torch, torch.compile or jax")
    option("--threads", nargs="+", type=positive, default=[1], metavar="N")
    option("--optimize", nargs="+", choices=[*MODES, "all"], default=MODES[:1], help="each mode is a contender")
    option("--turns", type=positive, default=Settings.turns, metavar="N", help="of each contender (%(default)s)")
    option("--output", type=Path, metavar="JSON", help="default: a new file in FOLDER/runs")
    option("--chart", type=Path, metavar="PICTURE")
    option("--against", type=Path, metavar="JSON", help="a previous run to compare with")
    named = partial(option, type=named_command, action="append", default=[], metavar="NAME=COMMAND")
    named("--eval", help="what starts a GradBench eval, or only the options for the checkout's")
    named("--tool", help="what starts a GradBench tool, which is one more contender")
    return parser


def places_of(args: argparse.Namespace) -> Settings:
    if (ksc := shutil.which(args.ksc)) is None:
        raise BenchError(f"there is no compiler `{args.ksc}`: run `scripts/bench install`, or name one with --ksc")
    return Settings(Path(ksc).resolve(), args.folder.resolve(), gradbench=args.gradbench and args.gradbench.resolve())


def settings_of(args: argparse.Namespace) -> Settings:
    if max(args.threads) > (cores := len(os.sched_getaffinity(0))):
        raise BenchError(f"{max(args.threads)} threads need as many cores, but there are {cores}")
    return dataclasses.replace(
        places_of(args),
        modes=[mode for mode in MODES if {mode, "all"} & set(args.optimize)],
        contenders=args.contenders,
        turns=args.turns,
        gradbench_evals=dict(args.eval),
        gradbench_tools=dict(args.tool),
    )


def print_run(run: results.Run) -> None:
    machine = "; ".join(f"{fact}: {value}" for fact, value in run.machine.items())
    print(machine, *tables(run.measurements), *(f"FAILED {failure}" for failure in run.failures), sep="\n\n")


def run_cases(args: argparse.Namespace, suites: dict[str, Suite]) -> int:
    # Whatever can be wrong with the command line shows before the long wait.
    jobs = runner.plan(suites, args.patterns, list(dict.fromkeys(args.threads)))
    settings = settings_of(args)
    previous = results.load(args.against) if args.against else None
    if args.chart:
        chart.check_can_draw(args.chart)
    output = args.output or settings.folder / "runs" / time.strftime("%Y-%m-%d-%H%M%S.json")
    output.parent.mkdir(parents=True, exist_ok=True)

    run = results.Run(describe_machine(settings))
    jobs = runner.prepare(jobs, settings, run, may_skip=not args.patterns)
    runner.execute(jobs, settings, run, after_each_case=lambda: results.save(run, output))
    if not run.measurements and not run.failures:
        raise BenchError("nothing was measured: none of the chosen contenders runs these cases")
    print_run(run)
    if jobs:
        report(f"Saved {output}")
    if args.chart:
        chart.draw(run.measurements, args.chart)
    if previous:
        print("\n" + compare(run, previous))
    return 1 if run.failures else 0


def write_page(run: results.Run, path: Path) -> None:
    page.write(run, path)
    report(f"Wrote {path}")


def run_figures(args: argparse.Namespace, suites: dict[str, Suite]) -> int:
    settings = places_of(args)
    for package in PEER_PACKAGES:
        require(package, "the page of figures")
    if not args.patterns:
        page.check_can_write(args.page)
    output = args.output or settings.folder / "runs/figures.json"
    run = measure.complete(selection.PARTS, suites, args.patterns, settings, output)
    if not args.patterns:
        write_page(run, args.page)
    return 1 if run.failures else 0


def load_selected(path: Path, patterns: list[str]) -> results.Run:
    run = results.load(path)
    run.measurements = [each for each in run.measurements if selects(patterns, each.case)]
    if patterns and not run.measurements:
        raise BenchError(f"{path} has no case that matches {' or '.join(patterns)}")
    return run


def main(arguments: list[str] | None = None, suites: dict[str, Suite] = SUITES) -> int:
    args = make_parser().parse_args(arguments)
    try:
        match args.command:
            case "run":
                return run_cases(args, suites)
            case "figures":
                return run_figures(args, suites)
            case "page":
                write_page(load_selected(args.saved, args.patterns), args.page)
            case "list":
                print(*(case for job in runner.plan(suites, args.patterns, [1]) for case in job.cases), sep="\n")
            case "show":
                print_run(load_selected(args.saved, args.patterns))
            case "chart":
                chart.draw(load_selected(args.saved, args.patterns).measurements, args.picture)
            case "compare":
                print(compare(load_selected(args.current, args.patterns), load_selected(args.previous, args.patterns)))
    except (BenchError, OSError) as error:
        report(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        report("Interrupted. The cases that had finished are saved.")
        return 130
    return 0

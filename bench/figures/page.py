"""Writes a run as the manual's page of figures, with its charts in a folder of the same name."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from bench.driver import chart
from bench.driver.errors import BenchError
from bench.driver.results import TIME, Run
from bench.driver.tables import markdown
from bench.figures.sections import SECTIONS, Block
from bench.figures.standings import SUMMARY_HEADINGS, Standings

METHOD = (
    "Every result is checked before it is timed. Contenders then take turns on the same core, and a figure is a "
    "contender's best turn. All run on one thread, unless a section says otherwise. A ratio is the time of the "
    "fastest peer that ran over ksc's, so **above 1, ksc is faster**. A shared machine's speed drifts, so compare "
    "figures within a row. [Performance](performance.md) says what things cost."
)


def wrapped(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


def has_figures(block: Block) -> bool:
    return bool(block.table.cases if isinstance(block.table, Standings) else block.table)


def turns_text(standings: Standings) -> str:
    counts = {len(each.samples) for each in standings.measurements if each.quantity == TIME}
    if not counts:
        return ""
    span = str(max(counts)) if len(counts) == 1 else f"{min(counts)} to {max(counts)}"
    return f" Each contender had {'one turn' if span == '1' else f'{span} turns'}."


def opening(run: Run) -> Iterator[str]:
    command = "scripts/bench figures" + " --gradbench CHECKOUT" * any(
        each.case.startswith("gradbench/") for each in run.measurements
    )
    yield "# Figures"
    yield "<!-- scripts/bench writes this page. Its words are in bench/figures. -->"
    yield wrapped(f"`{command}` wrote this page, from one run on one machine. No figure is from a GPU.")
    facts = (f"**{fact}** {value.removeprefix(f'{fact} ')}" for fact, value in run.machine.items())
    yield wrapped(f"The run: {'; '.join(facts)}.")
    yield wrapped(METHOD)
    if run.failures:  # Only their names, since a message may hold this machine's paths.
        failed = "; ".join(f"`{failure.partition(': ')[0]}`" for failure in run.failures)
        yield wrapped(f"These failed, and gave no figures: {failed}.")


def compose(run: Run, folder: str) -> tuple[str, dict[str, chart.Bars]]:
    """The Markdown, and the charts that it shows, by their paths from it."""
    body, summary, charts = [], [], {}
    for heading, blocks_of in SECTIONS.items():
        blocks = list(filter(has_figures, blocks_of(run)))
        body += [f"## {heading}", *["This run has no such cases."] * (not blocks)]
        for block in blocks:
            if not isinstance(standings := block.table, Standings):
                body += [wrapped(block.text), standings]
                continue
            body.append(wrapped(block.text + turns_text(standings)))
            if headline := standings.summary():
                summary += [headline] * block.is_headline
                if block.chart:
                    charts[path := f"{folder}/{block.chart}.svg"] = standings.bars()
                    body.append(f"![The ratios of the table below, as bars]({path})")
            body.append(standings.table())
    if not summary:
        raise BenchError("there is nothing for the page: none of its cases has times of both ksc and a peer")
    parts = [*opening(run), "## Summary", markdown([SUMMARY_HEADINGS, *summary], left_columns=2), *body]
    return "\n\n".join(parts) + "\n", charts


def check_can_write(page: Path) -> None:
    if page.suffix != ".md":
        raise BenchError("the page's name must end in .md")
    chart.check_can_draw(page.with_suffix(".svg"))


def write(run: Run, page: Path) -> None:
    check_can_write(page)
    text, charts = compose(run, page.stem)
    page.with_suffix("").mkdir(parents=True, exist_ok=True)
    for path, bars in charts.items():
        chart.draw_bars({"": bars}, page.parent / path)
    page.write_text(text, encoding="utf-8")

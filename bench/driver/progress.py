"""Progress goes to standard error, so that standard output holds only the tables."""

import sys

CLEAR_LINE = "\r\x1b[K"


def report(text: str) -> None:
    print(CLEAR_LINE if sys.stderr.isatty() else "", text, sep="", file=sys.stderr, flush=True)


def status(text: str) -> None:
    """A line on a terminal, which the next one replaces."""
    if sys.stderr.isatty():
        print(CLEAR_LINE, "  ", text, sep="", end="", file=sys.stderr, flush=True)

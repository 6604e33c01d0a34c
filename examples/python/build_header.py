#!/usr/bin/env python3
"""Writes the river's misfit and its gradient as river.h, and a spring's readings as spring.txt, for main.cpp."""

import argparse
from pathlib import Path

import numpy as np
import river

import ksc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    spring = river.make_spring(np.random.default_rng(0))
    # The arguments give only the types. The header takes any number of days.
    ksc.value_and_grad(river.misfit).build(folder / "river.h", np.log(river.GUESS), *spring)
    np.savetxt(folder / "spring.txt", np.column_stack(spring))


if __name__ == "__main__":
    main()

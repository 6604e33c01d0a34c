#!/usr/bin/env python3
"""Fits the river to one spring by SciPy's `minimize`, with no framework: ksc gives the gradient."""

import numpy as np
import river
from scipy.optimize import minimize

import ksc


def main() -> None:
    spring = river.make_spring(np.random.default_rng(0))
    result = minimize(ksc.value_and_grad(river.misfit), np.log(river.GUESS), args=spring, jac=True, method="L-BFGS-B")
    if not result.success:
        raise SystemExit(result.message)
    river.report(result.x)


if __name__ == "__main__":
    main()

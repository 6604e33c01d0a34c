"""What to write instead of a function or a method that the library lacks."""

COMPLEX = "keep the real and the imaginary part as two floats, or two arrays"
_ROOT = "write the iteration as a loop, and give its answer to `ksc.root` for the derivative"
_STEPS = "write the steps as a loop"
# By a part of the name.
_ADVICE = {
    "print": "a compiled function has no effects, so return what you want to see",
    "random": "draw the numbers outside, and pass them as an argument",
    "resize": "use `np.concatenate`",
    "deque": "use a list",
    "set": "use a list, or an array of bools",
    "interp1d": "use `np.interp`",
    "ma": "use `np.where`, or index with a mask",
    "optimize": _ROOT,
    **dict.fromkeys(["eig", "eigvals"], "for a symmetric matrix, use `np.linalg.eigh`"),
    **dict.fromkeys(["quad", "solve_ivp", "odeint"], _STEPS),
    **dict.fromkeys(["complex", "cmath", "angle", "imag"], COMPLEX),
    "fft": f"write the sums with `np.cos` and `np.sin`, and {COMPLEX}",
}


def advice_on(name: str) -> str:
    """The end of a message about that dotted name, if there is any advice."""
    return next((f"; {_ADVICE[part]}" for part in name.split(".") if part in _ADVICE), "")

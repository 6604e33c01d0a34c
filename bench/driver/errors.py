import importlib.util


class BenchError(Exception):
    """Something that the user can act on: a wrong result, a failed build or a bad file."""


class Unavailable(BenchError):
    """A suite needs something optional that is not here."""


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def require(module: str, purpose: str) -> None:
    if not is_installed(module):
        raise Unavailable(f"{purpose} needs the Python package {module}: run `scripts/bench install`")

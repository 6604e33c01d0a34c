"""Random arguments, as the nested lists that JSON holds. Each suite is a process, so its numbers are its own."""

import random

numbers = random.Random(0)


def floats(*sizes, draw=lambda: numbers.uniform(-1, 1)):
    return [floats(*sizes[1:], draw=draw) for _ in range(sizes[0])] if sizes else draw()


def keys(limit, count):
    return [numbers.randrange(limit) for _ in range(count)]


def flat(value):
    return [number for part in value for number in flat(part)] if isinstance(value, list) else [value]

"""What every random function may use."""

import dataclasses
import functools  # noqa: F401
import itertools  # noqa: F401
import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, special  # noqa: F401

TABLE = np.array([0.3, -1.1, 0.7, 1.9])


@dataclasses.dataclass
class State:
    v: np.ndarray
    s: float

    def push(self, amount):
        self.v[-1] += amount
        self.s = 0.5 * self.s - amount

    @property
    def ends(self):
        return self.v[0] - self.v[-1]


class Pair(NamedTuple):
    s: float
    v: np.ndarray


def mix(values):
    """One number that depends on each element, and on its place."""
    flat = np.asarray(values).flatten()
    return np.sum(flat * np.cos(np.arange(len(flat)) + 0.5))


def same(value):
    return value


def bump(v, i, amount=0.25):
    v[i] += amount
    return v[0]


def halved(v):
    v *= 0.5
    return v


def rebound(v):
    v = v + 1.0
    v[0] = 0.0
    return v


def smooth(source, target):
    for i in range(1, len(source)):
        target[i] = 0.5 * (source[i - 1] + source[i])


def first_above(v, level):
    for i, each in enumerate(v):
        if each > level:
            return i
    return -1


def record(items, value):
    if value > 0.137:
        items.append(value)


def running(values):
    total = 0.0
    for each in values:
        total += each
        if each > -0.613:
            yield total


def twice(function, value):
    return function(function(value))


def scaler(factor):
    return lambda value, shift=0.5: math.sin(factor * value + shift)


def tree_sum(v, low, high):
    if high - low == 1:
        return v[low]
    middle = (low + high) // 2
    return tree_sum(v, low, middle) + 0.5 * tree_sum(v, middle, high)


def carry(v, i):
    if i > 0:
        v[i - 1] += 0.5 * v[i]
        carry(v, i - 1)


def definite(a):
    return np.tanh(a.T) @ np.tanh(a) + np.diag(1.0 + np.arange(a.shape[1]))

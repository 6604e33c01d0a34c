"""The flow of a river from the weather, in plain Python and NumPy. The programs beside this one fit it to a gauge."""

from typing import Any

import numpy as np

import ksc

Array = Any  # NumPy's, PyTorch's or JAX's.

# Millimetres of snow that melt for each degree, the water at which half of the soil's drains in a day, and the share of
# the rain that is not lost.
TRUTH = np.array([2.5, 60.0, 0.8])
GUESS = np.array([1.0, 20.0, 1.0])


@ksc.function
def flow(log_parameters: Array, rain: Array, temperature: Array) -> Array:
    melt_rate, capacity, share = np.exp(log_parameters)
    snow, soil = 0.0, 20.0
    result = np.zeros(len(rain))
    for day in range(len(rain)):
        if temperature[day] < 0:
            snow += share * rain[day]
        else:
            melt = min(snow, melt_rate * temperature[day])
            snow -= melt
            soil += share * rain[day] + melt
        result[day] = soil**2 / (soil + capacity)
        soil -= result[day]
    return result


@ksc.function
def misfit(log_parameters: Array, rain: Array, temperature: Array, gauge: Array) -> Array:
    return np.mean((flow(log_parameters, rain, temperature) - gauge) ** 2)


def make_spring(rng: np.random.Generator, days: int = 120) -> tuple[Array, Array, Array]:
    """Rain, temperature and noisy readings of the gauge, made up by the undecorated model."""
    rain = rng.exponential(8, days) * (rng.random(days) < 0.4)
    temperature = np.linspace(-8, 10, days) + rng.normal(0, 3, days)
    return rain, temperature, flow.python(np.log(TRUTH), rain, temperature) + rng.normal(0, 0.05, days)


def report(log_parameters: Array) -> None:
    print("melt rate {:.1f}, capacity {:.0f}, share {:.1f}".format(*np.exp(log_parameters)))

"""Keeps the best few of many, in order."""

import numpy as np

from stslib._kernels.jit import helper


@helper
def insert(numbers: np.ndarray, costs: np.ndarray, row: int, number: int, cost: float) -> None:
    """Puts a number in its place in a row, which has the lowest cost first, and drops the last."""
    place = numbers.shape[1] - 1
    while place and costs[row, place - 1] > cost:
        numbers[row, place] = numbers[row, place - 1]
        costs[row, place] = costs[row, place - 1]
        place -= 1
    numbers[row, place] = number
    costs[row, place] = cost

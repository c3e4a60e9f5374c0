"""The fitted model: from a pair's edits, the log odds that its texts are the same item.

Each edit gets the odds that it matters. Those add up, so one is enough among any number of harmless
ones. A second layer then sees each side's edits as a whole, beside the pair's score. Every weight
has a first axis for the members of a committee, since one small network is often overconfident.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stslib._kernels.jit import kernel
from stslib._store import Arrays
from stslib.judge.signals import Signals

_HOPEFUL = 0.0, np.inf  # log odds
_AT_ONCE = 512  # edits, whose layers fit in the processor's cache


def forward(
    xp: Any, weights: Mapping[str, Any], signals: Signals, by_owner: Callable[[Any], Any]
) -> tuple[Any, Any]:
    """Each member's log odds that each pair is the same item, and that each edit matters.

    `xp` is NumPy or PyTorch, and `by_owner` sums a row for each edit into one for each side.
    """
    of_pairs = (signals.of_pairs - weights["pair_means"]) / weights["pair_spreads"]
    vectors = signals.vectors @ weights["words"]

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    def of_some(edits: slice) -> Any:
        of_edits = (signals.of_edits[edits] - weights["edit_means"]) / weights["edit_spreads"]
        own, other, before, after = (vectors[signals.words[edits, n]] for n in range(4))
        meanings = own, other, before, after, own * other, abs(own - other)
        inputs = xp.concatenate([of_edits, of_pairs[signals.owners[edits] // 2], *meanings], -1)
        units = layer("second", layer("first", inputs).clip(0)).clip(0)
        odds = (layer("edit", units) + of_edits @ weights["edit_direct"]).clip(-20, 20)
        return xp.concatenate([xp.exp(odds), units], -1)

    starts = range(0, max(len(signals.owners), 1), _AT_ONCE)
    found = xp.concatenate([of_some(slice(start, start + _AT_ONCE)) for start in starts], 1)
    sums = by_owner(found)
    a, b = xp.log1p(sums[:, ::2]), xp.log1p(sums[:, 1::2])
    sides = xp.concatenate([a + b, abs(a - b)], -1)
    hidden = (layer("pair", sides) + of_pairs @ weights["pair_direct"]).clip(0)
    matters = xp.log(sums[:, ::2, :1] + sums[:, 1::2, :1] + 1e-3)
    return (layer("out", hidden) - matters)[..., 0], found[..., 0]


def log_odds(
    weights: Arrays, signals: Signals, is_open: Any = True, doubt: tuple[float, float] = _HOPEFUL
) -> tuple[np.ndarray, np.ndarray]:
    """The committee's calibrated log odds for each pair, and rough ones for each edit.

    Outside the odds of `doubt`, the first member answers by itself.
    """
    pairs, edits = _of_members(weights, signals, slice(1))
    is_asked = (pairs[0] > doubt[0]) & (pairs[0] < doubt[1]) & is_open
    if len(weights["out"]) > 1:
        others = _of_members(weights, signals.where(is_asked), slice(1, None))[0]
        pairs[0, is_asked] = (pairs[0, is_asked] + others.sum(axis=0)) / (1 + len(others))
    return np.polyval(weights["calibration"], pairs[0]), np.log(edits[0])


def _of_members(weights: Arrays, signals: Signals, members: slice) -> tuple[Any, Any]:
    own = {name: each[members] if each.ndim == 3 else each for name, each in weights.items()}
    sides = 2 * len(signals.of_pairs)
    return forward(np, own, signals, lambda rows: _by_owner(rows, signals.owners, sides))


@kernel
def _by_owner(rows: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """For each member, the sum of each owner's rows."""
    members, _, width = rows.shape
    sums = np.zeros((members, count, width), rows.dtype)
    for member in range(members):
        for edit, owner in enumerate(owners):
            for unit in range(width):
                sums[member, owner, unit] += rows[member, edit, unit]
    return sums

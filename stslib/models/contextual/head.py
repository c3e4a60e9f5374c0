"""Aligns two sentences' tokens, and scores the alignment beside their cosine and lexical features.

It is written once for NumPy and for PyTorch, which trains it: `xp` is either.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

KEY = 64  # of a token's code, for finding its partner. The rest says what the token means
_FAR = 4  # tokens, between the partners of two neighbours


class Side(NamedTuple):
    """One sentence of each pair, padded to one length."""

    codes: Any  # by token
    mask: Any  # 1 for a token, and 0 for padding
    vectors: Any  # by sentence, of unit length


def forward(xp: Any, weights: Mapping[str, Any], a: Side, b: Side, lexical: Any) -> tuple[Any, Any]:
    """The scores, and the features that they are a linear function of. The sides may swap."""
    keys = [_unit(side.codes[..., :KEY]) for side in (a, b)]
    cosines = keys[0] @ keys[1].swapaxes(1, 2)
    one = _pooled(xp, weights, a, b, cosines)
    other = _pooled(xp, weights, b, a, cosines.swapaxes(1, 2))
    products = a.vectors * b.vectors
    apart = abs(a.vectors - b.vectors) @ weights["apart"] + products @ weights["together"]
    joined = [products.sum(-1)[:, None], lexical, one + other, xp.minimum(one, other), apart]
    inputs = xp.concatenate(joined, -1)
    hidden = (inputs @ weights["hidden"] + weights["bias"]).clip(0)
    features = xp.concatenate([inputs, hidden], -1)
    return features @ weights["out"] + weights["intercept"], features


def _pooled(xp: Any, weights: Mapping[str, Any], own: Side, other: Side, cosines: Any) -> Any:
    """Each token's partner is a soft choice, so that rounding cannot make a score jump."""
    odds = xp.exp(weights["sharpness"] * (cosines - 1)) * other.mask[:, None, :]
    shares = odds / odds.sum(-1)[..., None]
    meanings = own.codes[..., KEY:]
    partners = shares @ other.codes[..., KEY:]
    places = shares @ other.mask.cumsum(1)[..., None]
    before = xp.concatenate([0 * places[:, :1], places[:, :-1]], 1)
    jumps = abs(places - before - 1).clip(0, _FAR) / _FAR
    best = (shares * cosines).sum(-1)[..., None]
    signals = xp.concatenate([meanings, abs(meanings - partners), 1 - best, jumps], -1)
    units = (signals @ weights["units"] + weights["units_bias"]).clip(0)
    sums = (own.mask[:, None, :] @ units)[:, 0]
    return xp.concatenate([xp.log1p(sums), sums / own.mask.sum(1)[:, None]], -1)


def _unit(vectors: Any) -> Any:
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5

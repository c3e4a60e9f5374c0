"""Notices languages that a model was not taught."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stslib._warnings import warn
from stslib.text.languages import languages_of, name_of
from stslib.text.pairs import as_texts

_SAMPLED = 2_000  # of the pairs that are in memory
_NOTICED = 0.03  # the detector itself errs on a third of this share
# Among many languages it errs more, but spreads its errors thinly over their relatives.
_SCATTERED, _OF_ONE_LANGUAGE = 0.1, 0.02
_NAMED = 5
_ADVICE = {
    "not English": "do not look like English: {}. This model knows only English, so expect poor "
    "scores there. Try --model multi, or accurate-multi in place of accurate",
    "not taught": "are in languages that this model was not taught: {}. Expect poor scores there",
}


def foreign_counts(known: list[str], a: pa.Array, b: pa.Array) -> Counter[str]:
    """Pairs by the first language in them that the model does not know."""
    if not known:
        return Counter()
    kind = "not English" if known == ["en"] else "not taught"
    sides = (languages_of(side, known).to_pylist() for side in (a, b))
    others = ([c for c in both if c and c not in known] for both in zip(*sides, strict=True))
    return Counter(f"{kind}:{codes[0]}" for codes in others if codes) + Counter(checked=len(a))


def warn_if_foreign(counts: Counter[str], rows: int) -> None:
    """`counts` are from a sample of these rows, as `foreign_counts` gives them."""
    found = [
        (key[: key.index(":")], key.partition(":")[2], n)
        for key, n in counts.most_common()
        if ":" in key
    ]
    if (share := sum(n for *_, n in found) / max(counts["checked"], 1)) < _NOTICED:
        return
    kind, _, most = found[0]
    if kind == "not taught" and share < _SCATTERED and most < _OF_ONE_LANGUAGE * counts["checked"]:
        return
    is_exact = counts["checked"] == rows

    def estimated(count: float) -> str:
        return f"{count:,.0f}" if is_exact else f"{float(f'{count:.2g}'):,.0f}"

    each = rows / counts["checked"]
    listed = ", ".join(f"{name_of(c)} {estimated(n * each)}" for _, c, n in found[:_NAMED])
    advice = _ADVICE[kind].format(listed + " and more" * (len(found) > _NAMED))
    warn(f"{'' if is_exact else 'about '}{estimated(share * rows)} of {rows:,} rows {advice}.")


def check_languages(known: list[str], a: Sequence[str], b: Sequence[object]) -> None:
    """Checks the languages of labelled pairs. Of several references, the first counts."""
    rows = np.arange(0, len(a), 1 + len(a) // _SAMPLED).tolist()
    firsts = (
        b[n] if not isinstance(listed := b[n], list) else next(iter(listed), None) for n in rows
    )
    sides = as_texts([a[n] for n in rows]), as_texts(firsts)
    warn_if_foreign(foreign_counts(known, *sides), len(a))

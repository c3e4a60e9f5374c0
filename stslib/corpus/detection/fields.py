"""Tells which columns of two tables are to be matched with each other, or of one table linked."""

import shlex
from collections.abc import Collection, Iterable, Sequence

from rapidfuzz.fuzz import ratio
from rapidfuzz.process import cdist

from stslib._errors import StsError
from stslib.corpus.detection.columns import plain
from stslib.corpus.detection.content import is_provenance
from stslib.corpus.detection.paths import split_path
from stslib.corpus.detection.sentences import Sample
from stslib.corpus.detection.values import Kind, filled, kind_of

SAMPLED = 3_000  # rows of each table
_ASKED = 200  # of a left column's values
_READ = 80  # characters of a value
_ALIKE = 80  # of 100, for two values to count as matching
_LEAD = 2  # times as many of a column's values must match as of any other's


def fields_of(sample: Sample, groups: Sequence[str] = ()) -> list[str]:
    """The columns of plain values that describe a record: all but its keys and groups."""
    apart = set(map(plain, groups))
    return [
        name
        for name, cells in sample.items()
        if not (plain(name) in apart or name.startswith("sts_") or is_provenance(name, sample))
        if not any(isinstance(cell, dict | list | bytes) for cell in cells)
    ]


def columns_to_match(
    left: Sample,
    right: Sample,
    on: Sequence[str],
    right_on: Sequence[str],
    groups: Sequence[tuple[str, str]] = (),
) -> tuple[list[str], list[str]]:
    """Completes --on and --right-on. A side that is left empty is to be detected as any text is."""
    ours, theirs = fields_of(left, [a for a, _ in groups]), fields_of(right, [b for _, b in groups])
    if on and right_on:
        return list(on), list(right_on)
    if right_on:
        return _counterparts(right, right_on, left, ours, "--on"), list(right_on)
    namesakes = set(map(plain, theirs))
    on = on or [name for name in ours if plain(name) in namesakes]
    return list(on), _counterparts(left, on, right, theirs, "--right-on")


def paired_groups(groups: Iterable[str], columns: Collection[str] = ()) -> list[tuple[str, str]]:
    """The left and right name of each --group, which may be given as zip=postcode."""
    pairs = (
        (name, name) if name in columns or "=" not in name else name.split("=", 1)
        for name in groups
    )
    return [(ours, theirs) for ours, theirs in pairs]


def _counterparts(
    own: Sample, names: Sequence[str], other: Sample, choices: list[str], option: str
) -> list[str]:
    """For each name, the other table's column of that name, or the one whose values match."""
    namesakes = {plain(name): name for name in other}
    found = []
    for name in names:
        if plain(name) in namesakes or split_path(name, list(other)):
            found.append(namesakes.get(plain(name), name))
            continue
        cells = _values(own, name)
        free = [
            each for each in choices if each not in found and plain(each) not in map(plain, names)
        ]
        shares = {each: _share_matched(cells, _values(other, each)) for each in free}
        best, second, *_ = [*sorted(shares.values(), reverse=True), 0, 0]
        if best and best >= _LEAD * second:
            found.append(max(shares, key=lambda each: shares[each]))
        elif len(names) == 1 and (
            not cells
            or kind_of(cells) is Kind.PROSE
            and not best
            or len(_with_words(other, free)) < 2
        ):
            return []
        else:
            advice = (
                f", for example: {option} {shlex.quote(max(shares, key=lambda each: shares[each]))}"
                if free
                else f" with {option}"
            )
            raise StsError(
                f"cannot tell which column goes with {name} ({', '.join(other)}).\nName it{advice}"
            )
    return found


def _values(sample: Sample, name: str) -> list[str]:
    """None if the name is not that of a column. Whoever reads the table will say so."""
    column = next((each for each in sample if plain(each) == plain(name)), None)
    return [str(cell).lower()[:_READ] for cell in filled(sample[column])] if column else []


def _with_words(sample: Sample, names: Sequence[str]) -> list[str]:
    return [name for name in names if kind_of(sample[name]) is not Kind.OTHER]


def _share_matched(ours: list[str], theirs: list[str]) -> float:
    """The share of our distinct values that are like one of theirs."""
    asked = list(dict.fromkeys(ours))[:_ASKED]
    if not (asked and theirs):
        return 0
    return float(
        cdist(asked, list(set(theirs)), scorer=ratio, score_cutoff=_ALIKE).any(axis=1).mean()
    )

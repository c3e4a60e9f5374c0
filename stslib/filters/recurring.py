"""Finds a corpus's own junk by how it recurs: placeholders such as <unk>, and stray lines."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.judge import UNLIKE, Judge, table_for
from stslib.pipeline.sql import literal
from stslib.tables.scored import Scored
from stslib.text.courtesies import are_courtesies
from stslib.text.pairs import as_texts
from stslib.text.passages import passages_of
from stslib.text.patterns import has

log = logging.getLogger(__name__)

_SAMPLED = 30_000  # pairs
_LONGEST = 2_000  # characters of a text that is looked at
_FEWEST, _LEAST_SHARE = 4, 0.0003  # of the sampled pairs must have it
_MOST = 200  # of each kind
# A word in marks that prose does not put around one. In xs[0] they are a subscript.
_MARKED = (
    r"<[|/]?\w[\w-]*[|/]?>|\B\[\w[\w-]*\]|\B\$?\{[\w.]*\}"
    r"|(?:^|\B)(?:%\w+%|@+\w+@+|#+\w+#+|\$[A-Za-z_]+\$|-[A-Z]{3,}-)|\b_+[A-Za-z]\w*_\b"
)
_BARE = r"\b[A-Z][A-Z_]{2,}\b|\b\w*@@+|[?*_#]{3,}|[⁇■□]"
_ONE_SIDED = 0.9  # of a bare one's pairs have nothing like it on the other side
_SHORTEST_LINE = 8  # bytes
_SHORT_LINE, _SHARE_IF_SHORT = 15, 0.005  # a remark such as "Of course." recurs by itself
_ENDED = r"[.!?…。！？)\]»]\s*$|[^:\s] *\n\s*$"
_STRAY = 0.8  # of a line's pairs score no worse without it
_TEMPLATE = 0.25  # of the pairs. A line that so many have on both sides belongs to the corpus
_SHOWN = 3


class Recurring(NamedTuple):
    placeholders: list[str]
    lines: list[str]


def recurring_in(scored: Scored) -> Recurring:
    a, b = scored.sides_sql
    is_short = f"length({a}) < {_LONGEST} AND length({b}) < {_LONGEST}"
    rows = scored.database.rows(
        f"SELECT {a}, {b} FROM {scored.view.name} WHERE {scored.score_sql} >= {literal(UNLIKE)} "
        f"AND {is_short} ORDER BY {scored.random_key_sql} LIMIT {_SAMPLED}"
    )
    found = recurring(list(dict.fromkeys(rows)), scored.record.languages)
    for kind, texts in zip(("placeholder", "stray line"), found, strict=True):
        if texts:
            shown = ", ".join(repr(text[:60]) for text in texts[:_SHOWN])
            log.info("Found %d %s%s: %s", len(texts), kind, "s" * (len(texts) > 1), shown)
    return found


def recurring(pairs: Sequence[tuple[str, str]], languages: list[str]) -> Recurring:
    """From distinct pairs that are alike. The commonest come first."""
    texts = as_texts([text for pair in pairs for text in pair])
    fewest = max(_FEWEST, _LEAST_SHARE * len(pairs))
    table = table_for(languages)
    return Recurring(_placeholders(texts, fewest, table), _stray_lines(texts, fewest, table))


def pattern_of(texts: list[str]) -> str:
    """Matches any of them, but not as a part of a longer word."""

    def edge(letter: str) -> str:
        return r"\B" if letter in "[{" else r"\b" * (letter.isascii() and letter.isalnum())

    quoted = (text.replace("\\", r"\E\\\Q") for text in texts)
    return "|".join(
        rf"{edge(t[0])}\Q{q}\E{edge(t[-1])}" for t, q in zip(texts, quoted, strict=True)
    )


def has_any(pattern: str, a: pa.Array, b: pa.Array) -> np.ndarray:
    return np.asarray(has(a, pattern) | has(b, pattern)) if pattern else np.zeros(len(a), bool)


def _placeholders(texts: pa.Array, fewest: float, table: str) -> list[str]:
    """A pair's texts are neighbours. A bare placeholder is known by what the other side lacks."""
    marked, bare = (_holders(texts, pattern, fewest) for pattern in (_MARKED, _BARE))
    lonely = [
        word
        for word, rows in bare.items()
        if len(rows) >= 2 * fewest and _share_unanswered(word, texts.take(rows ^ 1)) >= _ONE_SIDED
    ]
    if lonely:
        tokens, facts = Judge.shipped(table).vocabulary.read(as_texts(lonely))
        is_word = tokens.sentences.count_marked(facts.senses[tokens.sentences.values, 0] > 0) > 0
        lonely = [word for word, known in zip(lonely, is_word, strict=True) if not known]
    return [*marked, *lonely][:_MOST]


def _holders(texts: pa.Array, pattern: str, fewest: float) -> dict[str, np.ndarray]:
    """The places of the texts that have each match, if enough different texts do."""
    found = defaultdict[str, dict[str, int]](dict)
    rows = np.flatnonzero(has(texts, pattern)).tolist()
    for row, text in zip(rows, texts.take(pa.array(rows, pa.int64())).to_pylist(), strict=True):
        for word in re.findall(pattern, text):
            found[word][text] = row
    places = {word: np.array(list(found[word].values())) for word in found}
    common = (word for word in places if len(np.unique(places[word] // 2)) >= fewest)
    return {word: places[word] for word in sorted(common, key=lambda word: -len(places[word]))}


def _share_unanswered(word: str, others: pa.Array) -> float:
    """An abbreviation is answered by itself in any case, or by the words that it stands for."""
    spelt_out = r"\w*\W+(\w{1,3}\W+)?".join(word) if word.isalpha() else "$^"
    return float(1 - has(others, rf"(?i)\Q{word}\E|\b{spelt_out}").mean())


def _stray_lines(texts: pa.Array, fewest: float, table: str) -> list[str]:
    """Sentences that stand beside many different ones, and that the other side never rewords."""
    passages = passages_of(texts)
    lines = pc.utf8_trim_whitespace(passages.texts)
    is_beside = (np.diff(passages.bounds) > 1)[passages.owners]
    is_beside &= np.asarray(pc.binary_length(lines)) >= _SHORTEST_LINE
    is_last = np.diff(passages.owners, append=-1) != 0
    is_beside &= is_last | has(passages.texts, _ENDED)  # or else it leads into its text
    found = pa.table({"line": lines, "row": passages.owners}).filter(is_beside)
    grouped = found.group_by("line").aggregate([("row", "distinct")])
    sizes = pc.list_value_length(grouped["row_distinct"])
    grouped = grouped.append_column("size", sizes).filter(pc.greater_equal(sizes, fewest))
    grouped = grouped.sort_by([("size", "descending"), ("line", "ascending")])[:_MOST]
    grouped = grouped.filter(pc.invert(are_courtesies(grouped["line"].combine_chunks())))
    return [
        line
        for line, rows, _ in zip(*grouped.to_pydict().values(), strict=True)
        if _is_stray(line, texts, np.sort(rows), fewest, table)
    ]


def _is_stray(line: str, texts: pa.Array, rows: np.ndarray, fewest: float, table: str) -> bool:
    if len(line.encode()) < _SHORT_LINE and len(rows) < _SHARE_IF_SHORT * len(texts) / 2:
        return False
    own, others = texts.take(rows), texts.take(rows ^ 1)
    rest = pc.utf8_trim_whitespace(pc.replace_substring(own, line, " "))
    is_shared = np.asarray(pc.match_substring(others, line))
    # One passage may be reworded many times. Then its line stands beside nearly the same words.
    scores = Judge.shipped(table).base.scores
    if len(rest.unique()) < fewest or np.nanmedian(scores(rest[2:], rest[:-2])) >= 3:
        return False
    if is_shared.sum() > _TEMPLATE * len(texts):
        return False
    is_spare = is_shared | (scores(rest, others) >= scores(own, others))
    return bool(is_spare.mean() >= _STRAY)

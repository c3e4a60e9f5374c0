"""What is wrong with a table's texts: other languages, junk and duplicates."""

from collections import Counter

import numpy as np

from stslib.filters.recurring import has_any, pattern_of, recurring
from stslib.judge.judge import UNLIKE
from stslib.pipeline.engine import Database
from stslib.reports.findings import Category, Example, Health
from stslib.text import flaws
from stslib.text.languages import languages_of, name_of
from stslib.text.pairs import as_texts

_SHOWN = 2
_LANGUAGES = 12
_DUPLICATES = 5
_LAST_KINDS = "placeholder", "stray-line", "truncated"


def health(database: Database, rows: str, sample: list[Example], expected: list[str]) -> Health:
    scored = f"{rows} WHERE score IS NOT NULL"
    a, b = (as_texts([example[side] for example in sample]) for side in range(2))
    languages = zip(*(languages_of(side, expected).to_pylist() for side in (a, b)), strict=True)
    kinds = (flaws.junk(side).to_pylist() for side in (a, b))
    own = recurring(list(dict.fromkeys(e[:2] for e in sample if e.score >= UNLIKE)), expected)
    others = [has_any(pattern_of(texts), a, b) for texts in own]
    last = np.select([*others, flaws.is_truncated(a, b)], _LAST_KINDS, "").tolist()
    junk = zip(*kinds, last, strict=True)
    repeated = database.keep(
        "repeated pairs",
        f"SELECT pair, count(*) AS copies FROM {scored} GROUP BY pair HAVING count(*) > 1",
    )
    ((surplus,),) = database.rows(f"SELECT coalesce(sum(copies - 1), 0) FROM {repeated}")
    commonest = database.rows(
        "SELECT copies, a, b, score, gold FROM "
        f"(SELECT *, row_number() OVER (PARTITION BY pair ORDER BY a, b, gold) AS nth FROM {rows} "
        f"JOIN (SELECT * FROM {repeated} ORDER BY copies DESC, pair LIMIT {_DUPLICATES}) AS most "
        "USING (pair) WHERE score IS NOT NULL) AS numbered WHERE nth = 1 ORDER BY copies DESC, pair"
    )
    return Health(
        len(sample),
        _kinds([_named(*both) for both in languages], sample)[:_LANGUAGES],
        _kinds([one or other or last for one, other, last in junk], sample),
        int(surplus),
        [(copies, Example(*row)) for copies, *row in commonest],
    )


def _named(one: str | None, other: str | None) -> str:
    return (
        " and ".join(map(name_of, dict.fromkeys(filter(None, (one, other))))) or "too short to tell"
    )


def _kinds(names: list[str], sample: list[Example]) -> list[Category]:
    examples: dict[str, list[Example]] = {}
    for name, example in zip(names, sample, strict=True):
        examples.setdefault(name, []).append(example)
    return [
        Category(name, count, list(dict.fromkeys(examples[name]))[:_SHOWN])
        for name, count in Counter(filter(None, names)).most_common()
    ]

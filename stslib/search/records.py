"""The stages that `join` and `link` share: records as they are compared, and their candidates."""

import hashlib
import pickle
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.fields.comparison import Field, main_field
from stslib.judge.fields.values import BLANKS, ONLY_MARKS, Kind
from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.sql import STRING, literal, union, where
from stslib.pipeline.workspace import Within
from stslib.search import boilerplate
from stslib.search.candidates import (
    PAIR_KEYS,
    CandidateTable,
    candidates,
    candidates_between,
)
from stslib.search.cells import placed_in_cells
from stslib.search.codebook import trained_codebook
from stslib.search.keys import candidates_by_keys, combined, keyed, word_keys
from stslib.search.routing import asking
from stslib.search.rows import UNUSABLE
from stslib.search.search import Search
from stslib.search.texts import Distinct, Texts, distinct_texts
from stslib.text.arrays import from_arrow
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts

_SAMPLED = 30_000  # rows of each table
_SAMPLED_BYTES = 8 << 20
_BY_KEYS = 8  # candidates for each record
_PAIRS_A_ROW = 4  # that a key's chance collisions may bring, or else so many in all
_FEW_PAIRS = 1_000_000
_IN_A_TASK = 100_000  # pairs
_BYTES_IN_A_TASK = 16 << 20


class Records(NamedTuple):
    """A table's distinct records, with a text for each field. A blank field's is empty."""

    texts: Distinct
    sample: pa.Table  # of `Texts.schema`

    def values(self, field: int) -> pa.Array:
        """A field's values in the sample."""
        return as_texts(self.sample[f"text{field}"])

    def view(self, fields: Iterable[int]) -> Distinct:
        """The records with these fields as one text."""
        texts = ", ".join(f"nullif(text{n}, '')" for n in fields)
        text = f"concat_ws(', ', {texts})"
        rows = f"(SELECT number, use, scope, {text} AS text0 FROM {self.texts.rows.query})"
        return self.texts._replace(rows=Texts(where(rows, "text0 <> ''"), 1))


def records_in(database: Database, tables: Sequence[Texts]) -> list[Records]:
    """Takes out blanks, and any preamble or footer that many of a field's values share."""
    found = [_sampled(database, _without_blanks(database, rows)) for rows in tables]
    for field in range(tables[0].width):
        texts = pa.concat_arrays(
            [each.values(field)[: boilerplate.SAMPLED // len(found)] for each in found]
        )
        if shared := boilerplate.shared_sentences(texts):
            boilerplate.log_shared(shared)
            rows = [_without_shared(database, each.texts.rows, field, shared) for each in found]
            found = [_sampled(database, each) for each in rows]
    return found


def near_records(
    search: Search, name: str, count: int, ours: Distinct, theirs: Distinct | None = None
) -> CandidateTable:
    """The search's own candidates, by meaning and spelling. The texts have one column."""
    work, criteria = Within(search.work, name), search.criteria
    codebook = trained_codebook(work, criteria, ours, [theirs] if theirs else [])
    cells = placed_in_cells(work, "cells", criteria, codebook, ours, looks_far=bool(theirs))
    if not theirs:
        return candidates(work, criteria, count, [asking(cells)])
    homes = placed_in_cells(work, "their cells", criteria, codebook, theirs)
    return candidates_between(work, criteria, count, cells, homes)


def record_candidates(
    search: Search, fields: Sequence[Field], tables: Sequence[Records]
) -> CandidateTable:
    """Within one table or between two: records that are near as a whole, or share a telling key."""
    work, count = search.work, search.goal.candidates
    main = main_field(fields)
    views = {"whole": [n for n, each in enumerate(fields) if n == main or not each.is_long]}
    if len(tables) > 1 and views["whole"] != [main]:
        views["main"] = [main]
    found = [
        near_records(search, name, count // len(views), *(table.view(some) for table in tables))
        for name, some in views.items()
        if any(fields[n].kind is Kind.TEXT and fields[n].distinct for n in some)
    ]
    rules = _telling_sets(fields, tables[0].texts.size.texts, tables[-1].texts.size.texts)
    sent = work.broadcast(fields, identity_of(fields))
    keys = [
        keyed(work, f"keys-{side}", table.texts, partial(_record_keys, sent, rules, side))
        for side, table in enumerate(tables)
    ]
    found.append(candidates_by_keys(work.database, _BY_KEYS, *keys))
    return CandidateTable(
        work.database.keep(
            "records' candidates", f"SELECT DISTINCT {PAIR_KEYS} FROM {union(found, PAIR_KEYS)}"
        )
    )


def identity_of(fields: Sequence[Field]) -> str:
    return hashlib.sha256(pickle.dumps(fields)).hexdigest()


def pairs_in_a_task(records: Records) -> int:
    return min(_IN_A_TASK, records.texts.size.fitting(_BYTES_IN_A_TASK))


def sample_share(texts: Distinct, most: int = _SAMPLED) -> float:
    """The share of a table's distinct texts that a sample takes."""
    return min(1, min(most, texts.size.fitting(_SAMPLED_BYTES)) / max(texts.size.texts, 1))


def collected(database: Database, query: str, schema: pa.Schema) -> pa.Table:
    """The rows of a query, on the driver."""
    rows = database.rows(query)
    return pa.table(list(zip(*rows, strict=True)) or [()] * len(schema), schema=schema)


def _sampled(database: Database, rows: Texts) -> Records:
    texts = distinct_texts(database, rows, ignores_case=rows.width > 1)
    sample = f"SELECT * FROM {texts.compared(sample_share(texts))} ORDER BY number"
    return Records(texts, collected(database, sample, rows.schema))


def _without_blanks(database: Database, rows: Texts) -> Texts:
    """A row whose fields are all blank cannot be compared."""
    blanks = ", ".join(map(literal, BLANKS))
    texts = (
        f"CASE WHEN trim({name}) IN ({blanks}) OR {name} RLIKE {literal(ONLY_MARKS)} THEN '' ELSE "
        f"{name} END AS {name}"
        for name in rows.columns
    )
    emptied = f"(SELECT number, scope, use, {', '.join(texts)} FROM {rows.query})"
    use = f"CASE WHEN concat({', '.join(rows.columns)}, '') = '' THEN {UNUSABLE} ELSE use END"
    query = f"SELECT number, {use} AS use, {rows.key} FROM {emptied}"
    return Texts(database.keep("records without blanks", query), rows.width)


def _without_shared(database: Database, rows: Texts, field: int, shared: list[str]) -> Texts:
    texts = rows.columns
    texts[field] = (
        f"{database.call(partial(_own, shared), 'string', texts[field])} AS {texts[field]}"
    )
    query = f"SELECT number, use, scope, {', '.join(texts)} FROM {rows.query}"
    return Texts(database.keep("texts without shared sentences", query), rows.width)


def _own(shared: list[str], texts: pa.Array) -> pa.Array:
    return boilerplate.own_and_shared(as_texts(texts), shared)[0].cast(STRING)


def _telling_sets(fields: Sequence[Field], ours: int, theirs: int) -> list[list[int]]:
    """For each field, it and as many of the next as it takes for chance agreement to be rare."""
    usable = [n for n, each in enumerate(fields) if not each.is_long]
    allowed = max(_PAIRS_A_ROW, _FEW_PAIRS / ours) / theirs
    found = set()
    for start in range(len(usable)):
        in_turn = usable[start:] + usable[:start]
        collisions = np.cumprod([fields[n].collisions for n in in_turn])
        found.add(tuple(sorted(in_turn[: 1 + np.count_nonzero(collisions[:-1] > allowed)])))
    return sorted(map(list, found))


def _record_keys(
    sent: Broadcast, sets: list[list[int]], side: int, rows: pa.Table
) -> tuple[np.ndarray, np.ndarray]:
    """A key for each set of fields that has no blank, and for each word of the main field."""
    fields: list[Field] = sent.open()
    values = {n: fields[n].spelt(as_texts(rows[f"text{n}"]), side) for n in set().union(*sets)}
    keys = {n: keys_of(from_arrow(each)) for n, each in values.items()}
    main = main_field(fields)
    found = [word_keys(f"text{main}", rows)] if fields[main].kind is Kind.TEXT else []
    for number, some in enumerate(sets):
        owners = np.flatnonzero(np.all([pc.not_equal(values[n], "") for n in some], axis=0))
        start = np.full(len(owners), number + 1, np.uint64)
        found.append((owners, reduce(combined, (keys[n][owners] for n in some), start)))
    return np.concatenate([owners for owners, _ in found]), np.concatenate(
        [keys for _, keys in found]
    )

"""Candidates that share a rare key, such as a word or a phone number, in whichever cells they lie.

A short text's code is a rough guide to its cell, so its match may lie in one that is not probed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.matcher.likeness import plainly
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import LONG, Relation, top
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.candidates import PAIR_KEYS, CandidateTable
from stslib.search.texts import Distinct
from stslib.text.arrays import from_arrow
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts

# From some rows: the place of the row that has each key, and the keys.
Keying = Callable[[pa.Table], tuple[np.ndarray, np.ndarray]]

_RARE = 24  # rows at most have a key that counts
_IN_A_TASK = 100_000
_BYTES_IN_A_TASK = 16 << 20
_STEM = 5  # letters. A word's beginning is a key too, since endings vary
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class KeyTable(Relation):
    """Each distinct text's keys. Only texts of one scope share any."""

    schema = pa.schema({"number": LONG, "key": LONG})


def keyed(work: Workspace, name: str, texts: Distinct, keying: Keying) -> KeyTable:
    transform = Transform(
        name, partial(_keys, keying), texts.rows.schema, KeyTable.schema, effort=1
    )
    size = min(_IN_A_TASK, texts.size.fitting(_BYTES_IN_A_TASK))
    return KeyTable(work.map(transform, f"SELECT * FROM {texts.compared()}", size))


def candidates_by_keys(
    database: Database, count: int, ours: KeyTable, theirs: KeyTable | None = None
) -> CandidateTable:
    """For each text, so many that share its rarest keys: of theirs, or of our earlier ones."""
    sizes = database.keep(
        "rare keys",
        f"SELECT key, count(*) AS size FROM {theirs or ours} GROUP BY key "
        f"HAVING count(*) BETWEEN {1 if theirs else 2} AND {_RARE}",
    )
    holders = database.keep(
        "holders of rare keys",
        f"SELECT number AS earlier, key, size FROM {theirs or ours} AS own "
        f"JOIN {sizes} AS sizes USING (key)",
    )
    own = ours if theirs else f"(SELECT earlier AS number, key FROM {holders})"
    shared = database.keep(
        "pairs with rare keys",
        f"SELECT number AS later, earlier, sum(1000000 DIV size) AS rarity FROM {own} AS own "
        f"JOIN {holders} AS holders USING (key) WHERE {bool(theirs)} OR earlier < number "
        "GROUP BY 1, 2",
    )
    return CandidateTable(
        f"(SELECT {PAIR_KEYS} FROM {top(shared, count, 'later', 'rarity DESC, earlier')})"
    )


def word_keys(column: str, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """A key for each word of a column, without its punctuation, and for each word's beginning."""
    lists = pc.utf8_split_whitespace(pc.utf8_lower(plainly(as_texts(rows[column]))))
    words = pc.replace_substring_regex(lists.flatten(), r"[^\pL\pN]", "")
    both = pa.concat_arrays([words, pc.utf8_slice_codeunits(words, 0, _STEM)])
    is_word = np.asarray(pc.not_equal(both, ""))
    owners = np.tile(pc.list_parent_indices(lists), 2)
    return owners[is_word], keys_of(from_arrow(both))[is_word]


def combined(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One key for two."""
    return np.asarray(one * _SPREAD + other)


def _keys(keying: Keying, rows: pa.Table) -> pa.Table:
    owners, keys = keying(rows)
    keys = combined(keys, keys_of(from_arrow(as_texts(rows["scope"])))[owners])
    found = pa.table([rows["number"].take(owners), keys.view(np.int64)], schema=KeyTable.schema)
    return found.group_by(KeyTable.schema.names, use_threads=False).aggregate([])

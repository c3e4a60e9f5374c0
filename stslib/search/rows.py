"""What a search is given of each row. The command line, Python and Spark all come through here.

They hand over Arrow batches, in which a column that is marked as JSON holds nested values as text.
"""

import datetime
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.content import is_inner_note, is_provenance
from stslib.corpus.detection.paths import is_chat, unspoken
from stslib.corpus.detection.sentences import Sentences, TextColumns
from stslib.corpus.formats.nested import texts_at
from stslib.corpus.types import DERIVED, JSON, parsed, values_of
from stslib.models.documents import TOO_LONG
from stslib.models.scorer import Scorer
from stslib.pipeline.sql import BINARY, INT, STRING
from stslib.search.ranks import ranks_by_length, ranks_by_value
from stslib.text.pairs import ERRORS

# A row's scope is its group and the rest of its content; and then, after this, its label.
BEFORE_LABEL = "\x1e"
BEFORE_METADATA = "\x1c"  # among the rest, each column of metadata has a digest of its own
METADATA_WIDTH = 16
# What the search can do with a row. One that is too long to compare may still have exact copies.
UNUSABLE, COPIES_ONLY, COMPARED = range(3)
SEARCH_NOTES = pa.schema({"sts_scope": STRING, "sts_rank": BINARY, "sts_use": INT})
ERROR = pa.field("sts_error", pa.string())
_TOO_LONG = pa.array([TOO_LONG, *ERRORS[3:].to_pylist()])
_OF_A_RECORD = re.compile(r"(?i)name$|addr|street|zip|post.?code|phone|e-?mail|birth|city")
_AS_TYPED = (
    (r"^(?i:true)$", "true"),
    (r"^(?i:false)$", "false"),
    (r"^(-?\d+)\.0+$", r"\1"),
    (r"^(\d{4}-\d\d-\d\d)[T ]([\d:]+)(\.0+)?(Z|\+00:00)?$", r"\1 \2"),
    (r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),
)


class ColumnOptions(NamedTuple):
    """What the user has said of the columns that are not compared as text."""

    groups: Sequence[str] = ()  # they must be equal in two rows
    label: str | None = None
    keep: str = "first"
    ignore: Sequence[str] = ()
    by: str | None = None  # the removed rows are counted by its values


NO_OPTIONS = ColumnOptions()


@dataclass(frozen=True)
class ComparedColumns:
    """The part that each column of a corpus plays in a search."""

    texts: tuple[str, ...]  # columns, or paths into them
    roles: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    label: str | None = None
    keep: str = "first"
    exact: tuple[str, ...] | None = None  # the other columns of content, unless texts were named
    metadata: tuple[str, ...] = ()  # those of `exact` that may be mere notes, such as dates
    ignored: tuple[str, ...] = ()  # keys, provenance, and what the user has named
    by: str | None = None

    @classmethod
    def of(
        cls,
        schema: pa.Schema,
        found: Sentences,
        source: str,
        roles: Sequence[str] = (),
        options: ColumnOptions = NO_OPTIONS,
    ) -> "ComparedColumns":
        """Gives each column its part, from what was detected and from the user's options."""

        def column(name: str) -> str:
            return find_column(name, schema.names, source)

        groups = tuple(map(column, options.groups))
        label = None if options.label is None else column(options.label)
        how, _, by = options.keep.partition(":")
        keep = f"{how}:{column(by)}" if by else how
        texts = tuple(name for name in found.names if name != label or found.notes is None)
        compared = cls(
            texts,
            tuple(roles),
            groups,
            label,
            keep,
            by=None if options.by is None else column(options.by),
        )
        if found.notes is None:
            return compared

        ignored = set(map(column, options.ignore))
        texts = tuple(name for name in texts if not {name, _column_of(name)} & ignored)
        if ignored and not texts:
            raise StsError("--ignore leaves no text to compare. Name one with --text instead.")
        ignored |= {name for name in found.notes if is_provenance(name, schema.names)}
        apart = {*texts, *groups, label, compared.ranked_by}
        others = [f for f in schema if f.name not in apart and f.metadata != DERIVED]
        exact = [field for field in others if field.name not in ignored]
        metadata = (f.name for f in exact if f.name in found.notes or pa.types.is_temporal(f.type))
        return replace(
            compared,
            texts=texts,
            exact=tuple(field.name for field in exact),
            ignored=tuple(field.name for field in others if field.name in ignored),
            metadata=tuple(metadata),
        )

    @property
    def wanted_of_others(self) -> TextColumns:
        """What to read of a corpus that the rows are compared with, which has its own layout.

        Beside several texts it must have the same. Beside one, any of its texts may be the match.
        """
        return TextColumns(self.texts, len(self.texts) == 1, self.roles)

    @property
    def ranked_by(self) -> str | None:
        return self.keep.partition(":")[2] or None

    @property
    def columns(self) -> list[str]:
        """The columns that `rows` reads, besides the texts."""
        named = (*(self.exact or ()), *self.groups, self.label, self.ranked_by)
        return list(dict.fromkeys(name for name in named if name))

    @property
    def schema(self) -> pa.Schema:
        """The columns that `rows` gives."""
        return pa.schema(
            [*SEARCH_NOTES, ERROR, *((f"text{n}", pa.string()) for n in range(len(self.texts)))]
        )

    def __str__(self) -> str:
        with_text = set(map(_column_of, self.texts))
        rest = [f"the rest of {name}" if name in with_text else name for name in self.exact or ()]
        exactly = f" These must be the very same: {', '.join(rest)}." if rest else ""
        ignoring = f" Ignoring {', '.join(self.ignored)}." if self.ignored else ""
        named = [name for name in (*self.texts, *(self.exact or ())) if _OF_A_RECORD.search(name)]
        advice = (
            "\nThese look like records, whose fields may differ. `sts link` finds more of those."
        )
        is_record = self.exact is not None and len(named) > 1
        return f"Comparing {', '.join(self.texts)}.{exactly}{ignoring}{advice * is_record}"

    def rows(self, scorer: Scorer, batch: pa.RecordBatch) -> pa.RecordBatch:
        """What the search needs of each row of a batch, with the columns of `schema`."""
        texts = [texts_at(batch, name, self.roles) for name in self.texts]
        errors = errors_of(scorer, texts)
        if ERROR.name in batch.schema.names:  # the reader's comes first
            errors = pc.coalesce(batch[ERROR.name], errors)
        notes = self._scopes(batch), self._ranks(batch, texts), uses_of(errors), errors
        filled = (each.fill_null("") for each in texts)
        return pa.record_batch([*notes, *filled], self.schema.names).cast(self.schema)

    def _scopes(self, batch: pa.RecordBatch) -> pa.Array:
        """Each row's scope: its groups, other content and label.

        Only rows of one scope can match.
        """
        groups = [_grouped(batch, name) for name in self.groups] or [pa.repeat("", len(batch))]
        scopes = pc.binary_join_element_wise(*groups, "\x1f")
        if self.exact is not None:
            scopes = pc.binary_join_element_wise(scopes, self._rest(batch), "")
        if self.label:
            scopes = pc.binary_join_element_wise(scopes, _spelt(batch, self.label), BEFORE_LABEL)
        return scopes

    def _rest(self, batch: pa.RecordBatch) -> pa.Array:
        """A digest of each row's content beyond its texts. Empty where it has none."""
        columns = {name: values_of(batch[name], batch.field(name)) for name in self.exact or ()}
        raw = batch["sts_raw"] if "sts_raw" in batch.schema.names else pa.nulls(0)
        if not columns and raw.null_count == len(raw):
            return pa.repeat("", len(batch))
        rows = [{name: cells[n] for name, cells in columns.items()} for n in range(len(batch))]
        for n in np.flatnonzero(raw.is_valid()):  # it may have keys that the first rows lack
            if isinstance(whole := parsed(raw[n].as_py()), dict):
                known = set(batch.schema.names) - set(columns)
                new = (key for key in whole if key not in known and not is_provenance(key))
                rows[n] |= {key: whole[key] for key in new}
        rests = ({k: self._beyond_texts(value, k) for k, value in row.items()} for row in rows)
        return pa.array(map(self._digests, rests), pa.string())

    def _digests(self, rest: dict[str, Any]) -> str:
        metadata = "".join(_digest(rest.pop(name))[:METADATA_WIDTH] for name in self.metadata)
        content = _filled(rest)
        return (f"\x1f{_digest(content)}" if content else "") + (
            metadata and BEFORE_METADATA + metadata
        )

    def _beyond_texts(self, value: Any, path: str) -> Any:
        """A value without its notes, and without what is compared as text."""
        if f"{path}[]" in self.texts and is_chat(value):
            value = unspoken(value)
            path = ""
        if isinstance(value, dict):
            keys = (k for k in value if not is_inner_note(path, str(k), value[k]))
            return _filled({str(k): self._beyond_texts(value[k], f"{path}.{k}") for k in keys})
        if isinstance(value, list):
            items = [self._beyond_texts(item, f"{path}[]") for item in value]
            return [item for item in items if item is not None] or None
        return None if path in self.texts else _spelling(value) or None

    def _ranks(self, batch: pa.RecordBatch, texts: list[pa.Array]) -> pa.Array:
        if self.keep == "longest":
            return ranks_by_length(texts)
        if name := self.ranked_by:
            return ranks_by_value(_spelt(batch, name), name, self.keep.startswith("max"))
        return pa.nulls(len(batch), pa.binary())


def errors_of(scorer: Scorer, texts: Sequence[pa.Array]) -> pa.Array:
    """Why each row cannot be compared. One empty text of several matches another empty one."""
    errors = [scorer.text_errors(each) for each in texts]
    is_unread = [~np.asarray(each.is_null()) for each in errors]
    too_long = (pc.if_else(pc.is_in(each, _TOO_LONG), each, None) for each in errors)
    return pc.coalesce(*too_long, pc.if_else(np.all(is_unread, axis=0), errors[0], None))


def uses_of(errors: pa.Array) -> pa.Array:
    kinds = [errors.is_null(), pc.is_in(errors, _TOO_LONG)]
    return pa.array(np.select(list(map(np.asarray, kinds)), [COMPARED, COPIES_ONLY], UNUSABLE))


def _column_of(path: str) -> str:
    return re.split(r"[.[]", path)[0]


def _grouped(batch: pa.RecordBatch, name: str) -> pa.Array:
    """A column's values as groups, which are the same whether a file has text or a type there."""
    values = pc.utf8_trim_whitespace(_spelt(batch, name))
    for old, new in _AS_TYPED:
        values = pc.replace_substring_regex(values, old, new)
    return values


def _spelt(batch: pa.RecordBatch, name: str) -> pa.Array:
    """A column in the one spelling that holds for every engine and kind of file."""
    column = batch[name]
    field = batch.field(name)
    if field.metadata != JSON and (
        pa.types.is_string(field.type) or pa.types.is_integer(field.type)
    ):
        return column.cast(pa.string()).fill_null("")
    return pa.array(map(_spelling, values_of(column, field)), pa.string())


def _spelling(value: Any) -> str:
    if isinstance(value, float):  # another file may have it as an integer
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "microseconds").removesuffix(".000000")
    if isinstance(value, bytes):
        return hashlib.md5(value).hexdigest()
    if isinstance(value, bool | dict | list):
        return json.dumps(value, sort_keys=True, default=_spelling)
    return "" if value is None else str(value).strip()


def _filled(fields: dict[str, Any]) -> dict[str, Any] | None:
    """A field that is empty is the same as none."""
    return {key: value for key, value in fields.items() if value is not None} or None


def _digest(value: Any) -> str:
    return hashlib.md5(json.dumps(value, sort_keys=True).encode()).hexdigest()

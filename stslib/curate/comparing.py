"""What a search is given of each row. The command line, Python and Spark all come through here.

They hand over Arrow batches, in which a column that is marked as JSON holds nested values as text.
"""

import datetime
import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.content import is_inner_note, is_provenance
from stslib.corpus.detection.paths import is_chat, unspoken
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.detection.values import is_number
from stslib.corpus.formats.nested import texts_at
from stslib.corpus.types import DERIVED, JSON, parsed, values_of
from stslib.models.documents import TOO_LONG
from stslib.models.scorer import Scorer
from stslib.text.pairs import ERRORS

# A row's scope is its group and the rest of its content; and then, after this, its label.
BEFORE_LABEL = "\x1e"
BEFORE_DOUBTFUL, DOUBTFUL_WIDTH = "\x1c", 16  # among the rest, each doubtful column has a digest
# What the search can do with a row. One that is too long to compare may still have exact copies.
UNUSABLE, COPIES_ONLY, COMPARED = range(3)
NOTES = pa.schema([("sts_scope", pa.string()), ("sts_rank", pa.binary()), ("sts_use", pa.int32())])
ERROR = pa.field("sts_error", pa.string())
_TOO_LONG = pa.array([TOO_LONG, *ERRORS[3:].to_pylist()])
_KEEP = re.compile(r"first|longest|(max|min):(.+)")
_AS_TYPED = (
    (r"^(?i:true)$", "true"),
    (r"^(?i:false)$", "false"),
    (r"^(-?\d+)\.0+$", r"\1"),
    (r"^(\d{4}-\d\d-\d\d)[T ]([\d:]+)(\.0+)?(Z|\+00:00)?$", r"\1 \2"),
    (r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),
)


@dataclass(frozen=True)
class Comparing:
    texts: tuple[str, ...]  # columns, or paths into them
    roles: tuple[str, ...] = ()
    exact: tuple[str, ...] | None = None  # the other columns of content, unless texts were named
    group: str | None = None
    label: str | None = None
    keep: str = "first"
    more_groups: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()  # keys, provenance, and what the user has named
    doubtful: tuple[str, ...] = ()  # those of `exact` that look like notes, such as dates

    @classmethod
    def of(
        cls,
        schema: pa.Schema,
        found: Sentences,
        source: str,
        roles: Sequence[str] = (),
        group: str | None = None,
        label: str | None = None,
        keep: str = "first",
        ignore: Sequence[str] = (),
    ) -> "Comparing":
        """From a corpus's columns, what was detected in them, and the user's options."""
        how, _, by_name = keep.partition(":")
        group, label, by = (
            None if name is None else find_column(name, schema.names, source)
            for name in (group, label, by_name or None)
        )
        texts = tuple(name for name in found.names if name != label or found.notes is None)
        comparing = cls(texts, tuple(roles), None, group, label, f"{how}:{by}" if by else keep)
        if found.notes is None:
            return comparing
        ignored = {find_column(name, schema.names, source) for name in ignore}
        texts = tuple(name for name in texts if not {name, _column_of(name)} & ignored)
        if ignored and not texts:
            raise StsError("--ignore leaves no text to compare. Name one with --text instead.")
        ignored |= {name for name in found.notes if is_provenance(name, schema.names)}
        apart = {*texts, group, label, by}
        others = [f for f in schema if f.name not in apart and f.metadata != DERIVED]
        exact = [field for field in others if field.name not in ignored]
        doubtful = (f.name for f in exact if f.name in found.notes or pa.types.is_temporal(f.type))
        return replace(
            comparing,
            texts=texts,
            exact=tuple(field.name for field in exact),
            ignored=tuple(field.name for field in others if field.name in ignored),
            doubtful=tuple(doubtful),
        )

    def grouped_by(self, names: Sequence[str], schema: pa.Schema, source: str) -> "Comparing":
        """By any number of columns."""
        return replace(self, more_groups=tuple(find_column(n, schema.names, source) for n in names))

    @property
    def ranked_by(self) -> str | None:
        return self.keep.partition(":")[2] or None

    @property
    def columns(self) -> list[str]:
        """Those that `rows` reads, besides the texts."""
        named = (*(self.exact or ()), self.group, *self.more_groups, self.label, self.ranked_by)
        return list(dict.fromkeys(name for name in named if name))

    @property
    def schema(self) -> pa.Schema:
        """The columns that `rows` gives."""
        return pa.schema(
            [*NOTES, ERROR, *((f"text{n}", pa.string()) for n in range(len(self.texts)))]
        )

    def __str__(self) -> str:
        with_text = set(map(_column_of, self.texts))
        rest = [f"the rest of {name}" if name in with_text else name for name in self.exact or ()]
        exactly = f" These must be the very same: {', '.join(rest)}." if rest else ""
        ignoring = f" Ignoring {', '.join(self.ignored)}." if self.ignored else ""
        return f"Comparing {', '.join(self.texts)}.{exactly}{ignoring}"

    def rows(self, scorer: Scorer, batch: pa.RecordBatch) -> pa.RecordBatch:
        texts = [texts_at(batch, name, self.roles) for name in self.texts]
        errors = errors_of(scorer, texts)
        if ERROR.name in batch.schema.names:  # the reader's comes first
            errors = pc.coalesce(batch[ERROR.name], errors)
        notes = self._scopes(batch), self._ranks(batch, texts), uses_of(errors), errors
        filled = (each.fill_null("") for each in texts)
        return pa.record_batch([*notes, *filled], self.schema.names).cast(self.schema)

    def _scopes(self, batch: pa.RecordBatch) -> pa.Array:
        """Only rows of one scope can be duplicates."""
        scopes = _grouped(batch, self.group) if self.group else pa.repeat("", len(batch))
        for name in self.more_groups:
            scopes = pc.binary_join_element_wise(scopes, _grouped(batch, name), "\x1f")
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
        rests = ({k: self._unsaid(value, k) for k, value in row.items()} for row in rows)
        return pa.array(map(self._digests, rests), pa.string())

    def _digests(self, rest: dict[str, Any]) -> str:
        doubtful = "".join(_digest(rest.pop(name))[:DOUBTFUL_WIDTH] for name in self.doubtful)
        firm = _filled(rest)
        return (f"\x1f{_digest(firm)}" if firm else "") + (doubtful and BEFORE_DOUBTFUL + doubtful)

    def _unsaid(self, value: Any, path: str) -> Any:
        """A value without its notes, and without what is compared as text."""
        if f"{path}[]" in self.texts and is_chat(value):
            value, path = unspoken(value), ""
        if isinstance(value, dict):
            content = (k for k in value if not is_inner_note(path, str(k), value[k]))
            return _filled({str(k): self._unsaid(value[k], f"{path}.{k}") for k in content})
        if isinstance(value, list):
            items = [self._unsaid(item, f"{path}[]") for item in value]
            return [item for item in items if item is not None] or None
        return None if path in self.texts else _spelling(value) or None

    def _ranks(self, batch: pa.RecordBatch, texts: list[pa.Array]) -> pa.Array:
        """Of duplicates, the row with the lowest survives. A row without a value comes last."""
        if self.keep == "longest":
            lengths = sum(np.asarray(pc.utf8_length(each).fill_null(0), float) for each in texts)
            return _sortable(-np.column_stack([lengths]))
        if not (name := self.ranked_by):
            return pa.nulls(len(batch), pa.binary())
        amounts = (_amount(cell, name) for cell in _spelt(batch, name).to_pylist())
        values = np.array(list(map(_as_doubles, amounts))).reshape(-1, 2)
        signed = -values if self.keep.startswith("max") else values
        return _sortable(np.where(np.isnan(signed), np.inf, signed))


def check_options(
    is_against: bool, label: str | None, keep: str, ignores_with_text: bool = False
) -> None:
    """Refuses options of `dedupe` that are misspelt, or do not go together."""
    if not _KEEP.fullmatch(str(keep)):
        raise StsError(f"cannot keep {keep!r}. Choose from: first, longest, max:COL, min:COL.")
    if ignores_with_text:
        raise StsError(
            "with --text, --role or --against only the texts are compared. Leave out --ignore."
        )
    if is_against and (label or keep != "first"):
        raise StsError(
            "--against removes every row that matches the other corpus, so it has no --keep or "
            "--label. To match only rows with the same label, use --group."
        )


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
    """A value is of one group, whether a file has it as text or with a type."""
    values = pc.utf8_trim_whitespace(_spelt(batch, name))
    for old, new in _AS_TYPED:
        values = pc.replace_substring_regex(values, old, new)
    return values


def _spelt(batch: pa.RecordBatch, name: str) -> pa.Array:
    """A column in the one spelling that holds for every engine and kind of file."""
    column, field = batch[name], batch.field(name)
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


def _amount(text: str, column: str) -> Decimal:
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?", text := text.strip()):
        text = text.replace(",", "")
    if not text or is_number(text):
        return Decimal(text.replace(",", ".") or "nan")
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise StsError(
            f"cannot order the rows by {column}, which holds {text[:40]!r}.\n"
            "Name a column of numbers, or of dates written as 2024-03-31."
        ) from None
    return Decimal(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())


def _as_doubles(amount: Decimal) -> tuple[float, float]:
    """The nearest double, and what that rounds away. One alone cannot tell long ids apart."""
    nearest = float(amount)
    return nearest, float(amount - Decimal(nearest)) if math.isfinite(nearest) else 0


def _sortable(values: np.ndarray) -> pa.Array:
    """Each row of doubles as bytes that sort as the rows do."""
    bits = (values + 0.0).view(np.int64)  # -0 becomes 0
    ordered = np.where(bits < 0, ~bits, bits ^ np.int64(-(2**63))).astype(">i8")
    kind = pa.binary(ordered.itemsize * values.shape[1])
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(ordered.tobytes())])

"""All that a row says, in any of its fields, as one text."""

import contextlib
import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.paths import all_text
from stslib.corpus.types import JSON, has_text, parsed, values_of
from stslib.text.pairs import as_texts
from stslib.text.patterns import has

_BETWEEN = pa.scalar("\n\n", pa.large_string())
OURS = ("sts_source", "sts_previous_source")  # names of files, which `read` and the jobs add
_TERMINAL_CODE = r"(\x1b|\\(u001[bB]|x1[bB]|033|e))\[[0-9;?]*[A-Za-z]"  # a colour, perhaps escaped
_BOLD = r"(^|\s)\*\*(\pL[^*\n]*[^*\s])\*\*"  # and not a power, such as a ** b or a**b**c
_ESCAPES = re.compile(r"""(\\u[0-9a-fA-F]{4}|\\["\\/nrt])+""")


def row_texts(rows: pa.RecordBatch | pa.Table, fields: Iterable[pa.Field]) -> pa.Array:
    texts = []
    for field in (each for each in fields if has_text(each.type) and each.name not in OURS):
        if pa.types.is_nested(field.type) or field.metadata == JSON:
            texts.append(as_texts(list(map(all_text, values_of(rows[field.name], field)))))
        else:
            with contextlib.suppress(pa.ArrowInvalid):  # bytes that are not text
                texts.append(as_texts(rows[field.name].cast(pa.large_string())))
    filled = (pc.if_else(pc.equal(each, ""), None, each) for each in texts)
    start = pa.repeat(pa.scalar("", pa.large_string()), len(rows))
    joined = pc.binary_join_element_wise(start, *filled, _BETWEEN, null_handling="skip")
    return unadorned(_with_unescaped(joined))


def unadorned(texts: pa.Array) -> pa.Array:
    """The texts without a terminal's colours, or Markdown's bold type."""
    texts = pc.replace_substring_regex(texts, _TERMINAL_CODE, "")
    return pc.replace_substring_regex(texts, _BOLD, r"\1\2")


def _with_unescaped(texts: pa.Array) -> pa.Array:
    """JSON that is kept as text, whole or broken, has escapes for its line breaks and accents."""
    has_json = has(texts, r"""[\[{]\s*\\*["']""", has(texts, r"\\[nrtu]"))
    both = [
        f"{text}\n\n{_ESCAPES.sub(_unescaped, text)}" for text in texts.filter(has_json).to_pylist()
    ]
    return pc.replace_with_mask(texts, has_json, as_texts(both)) if both else texts


def _unescaped(found: re.Match[str]) -> str:
    return all_text(parsed(f'"{found[0]}"'))

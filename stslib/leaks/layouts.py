"""Tells which of a benchmark's fields hold its items, when the user has not named them."""

import re
from collections.abc import Sequence
from statistics import median
from typing import Any

from stslib._errors import StsError
from stslib.corpus.detection.columns import is_unnamed, plain
from stslib.corpus.detection.content import is_media, is_note
from stslib.corpus.detection.paths import is_chat
from stslib.corpus.detection.values import filled, is_topic
from stslib.leaks.items import LONG, Columns, texts_in, word_count

_ASKING = set(
    "question questions prompt prompts problem query instruction input inputs goal stem "
    "turns".split()
)
_ANSWERING = re.compile(
    r"(correct|incorrect|best|gold|final|canonical)?(answers?|labels?|targets?|outputs?|solutions?"
    r"|references?|choices?|options?|endings?|distractors?|tests?)(key|list|text|\d)?|[a-j]"
)
_ASIDE = re.compile(r".*(label|category|topic|subject|domain|type|code)")
_SAMPLED, _DEEPEST = 1_000, 3  # rows, and objects within each other
_FEWEST_CHOICES, _LONGEST_TOPIC = 2, 5  # and words


def fields_of(columns: Columns, source: str) -> tuple[Columns, list[str], list[str]]:
    """The columns, with one for each key of an object; those that ask; and other long ones."""
    columns = _flattened(columns)
    first = {name: cells[:_SAMPLED] for name, cells in columns.items()}
    sizes = {
        name: median([word_count(text) for cell in cells for text in texts_in(cell)] or [0])
        for name, cells in first.items()
        if not (is_note(_key(name), cells) or is_media(_key(name), cells))
    }
    texts = [name for name, size in sizes.items() if size > (len(columns) > 1)]
    asking = [n for n in texts if plain(_key(n)) in _ASKING or any(map(is_chat, first[n]))]
    unknown = [n for n in texts if not any(_ANSWERING.fullmatch(plain(k)) for k in n.split("."))]
    if not asking and is_multiple_choice(first):
        return columns, unknown[:1], []
    if not asking and unknown:
        likely = [n for n in unknown if not _is_aside(n, first[n])] or unknown
        longest = max(sizes[name] for name in likely)
        asking = [
            n for n in likely if n == likely[0] or len(likely) == 2 or 2 * sizes[n] >= longest
        ]
    if not asking:
        raise StsError(
            f"{source.rpartition('/')[2]} has no questions to look for ({', '.join(columns)}).\n"
            "Give the file that has them, or name their field with --item."
        )
    # A list may be of choices. Inside records, it is what they have gathered, such as passages.
    plain_or_gathered = (
        n for n in texts if not _holds_lists(first[n]) or ("." in n and n in unknown)
    )
    return columns, asking, [n for n in plain_or_gathered if n not in asking and sizes[n] >= LONG]


def is_multiple_choice(columns: Columns) -> bool:
    """Whether rows are as MMLU's: no header, a question, its choices, and a letter."""
    *texts, key = [filled(cells[:_SAMPLED]) for cells in columns.values()] or [[]]
    is_key = bool(key) and all(re.fullmatch(r"[A-Ja-j\d]", str(cell).strip()) for cell in key)
    return is_key and len(texts) > _FEWEST_CHOICES and all(map(is_unnamed, columns))


def _flattened(columns: Columns, depth: int = _DEEPEST) -> dict[str, Sequence[Any]]:
    flat: dict[str, Sequence[Any]] = {}
    for name, cells in columns.items():
        if depth and any(cells) and all(_holds_objects(cell) for cell in cells if cell):
            objects = (each for cell in cells[:_SAMPLED] for each in _listed(cell))
            keys = dict.fromkeys(key for each in objects for key in each)
            inner = {f"{name}.{key}": [_values_at(key, cell) for cell in cells] for key in keys}
            flat |= _flattened(inner, depth - 1)
        else:
            flat[name] = cells
    return flat


def _holds_objects(cell: Any) -> bool:
    return not is_chat(cell) and all(isinstance(each, dict) for each in _listed(cell))


def _values_at(key: str, cell: Any) -> Any:
    """An object's value at a key. For a list of objects, the list of theirs."""
    if isinstance(cell, list):
        return [value for each in cell for value in _listed(each.get(key))]
    return (cell or {}).get(key)


def _listed(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell] if cell else []


def _is_aside(name: str, cells: Sequence[Any]) -> bool:
    """A topic or a solution, which an innocent row may have too."""
    return bool(_ASIDE.fullmatch(plain(_key(name)))) or is_topic(cells, _LONGEST_TOPIC)


def _key(path: str) -> str:
    return path.split(".")[-1]


def _holds_lists(cells: Sequence[Any]) -> bool:
    return any(isinstance(cell, list) for cell in cells)

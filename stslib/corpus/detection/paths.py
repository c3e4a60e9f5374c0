"""Text inside records: paths into objects and lists, and the turns of a chat.

JMESPath would refuse what people type, such as `turns.0.text` and `translation.en-GB`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stslib._errors import StsError

_SPEAKERS, _SAID = ("role", "from", "speaker"), ("content", "value", "text", "parts")
_ROLES = {"human": "user", "prompter": "user", "developer": "system", "function": "tool"}
_ROLES |= dict.fromkeys(("gpt", "chatgpt", "bot", "model"), "assistant")
_ROLES |= dict.fromkeys(("function_call", "observation", "ipython"), "tool")
_DEEPEST = 20


def split_path(path: str, columns: Sequence[str]) -> tuple[str, list[str]] | None:
    """The column that a path begins with, and the keys and places that follow."""
    starts = (name for name in columns if re.match(rf"{re.escape(name)}[.[]", path, re.I))
    if (column := max(starts, key=len, default=None)) is None:
        return None
    return column, [step for step in re.findall(r"[^.[\]]+", path[len(column) :]) if step != "*"]


def text_at(value: Any, steps: Sequence[str], roles: Sequence[str] = ()) -> str | list[str] | None:
    """A list, if the path goes through one without a place. A chat is one text."""
    if isinstance(value, list) and steps and re.fullmatch(r"-?\d+", steps[0]):
        is_there = -len(value) <= int(steps[0]) < len(value)
        return text_at(value[int(steps[0])], steps[1:], roles) if is_there else None
    if is_chat(value) and not steps:
        return "\n".join(filter(None, (_said(turn) for turn in value if _is_heard(turn, roles))))
    if isinstance(value, list):
        found = (text_at(item, steps, roles) for item in value)
        return [t for each in found for t in (each if isinstance(each, list) else [each]) if t]
    if isinstance(value, dict) and steps:
        for length in range(1, len(steps) + 1):  # a key may have dots in it
            if (key := ".".join(steps[:length])) in value:
                return text_at(value[key], steps[length:], roles)
        return None
    if isinstance(value, dict):
        return _said(value)
    return None if steps or value is None else str(value)


def joined(found: str | list[str] | None) -> str | None:
    return "\n".join(found) if isinstance(found, list) else found


def all_text(value: Any) -> str:
    """Every string in a value, with a blank line between them. Who speaks is left out."""
    found, left = [], [value]
    while left:
        if isinstance(each := left.pop(), str):
            found.append(each)
        elif isinstance(each, dict):
            is_turn = is_chat([each])
            for key in (key for key in reversed(each) if not (is_turn and key in _SPEAKERS)):
                left += [each[key], key] if " " in str(key) else [each[key]]  # a phrase is no name
        elif isinstance(each, list | tuple):
            left += reversed(each)
    return "\n\n".join(found).encode(errors="replace").decode()  # JSON may hold half a character


def unspoken(chat: list[Any]) -> list[Any]:
    """What a chat has besides the text that `text_at` gives: prompts, calls, results and media."""
    return [_unspoken(turn) if _is_heard(turn, ()) else turn for turn in chat]


def _unspoken(part: Any) -> Any:
    if isinstance(part, list):
        return list(map(_unspoken, part))
    if not isinstance(part, dict):
        return None
    rest = {key: value for key, value in part.items() if key not in (*_SPEAKERS, "type")}
    return rest | {key: _unspoken(rest[key]) for key in _SAID if key in rest}


def is_chat(value: Any) -> bool:
    turn = value[0] if isinstance(value, list) and value else None
    return isinstance(turn, dict) and all(turn.keys() & keys for keys in (_SPEAKERS, _SAID))


def chats_in(sample: Mapping[str, Sequence[Any]]) -> list[str]:
    return [name for name, cells in paths_in(sample).items() if any(map(is_chat, cells))]


def paths_in(sample: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Every string and chat below a column, by its path."""
    found = defaultdict(list)
    for name, cells in sample.items():
        for cell in (cell for cell in cells if isinstance(cell, dict | list)):
            for path, value in _leaves(cell, name, _DEEPEST):
                found[path].append(value)
    return dict(found)


def check_roles(roles: Sequence[str], chats: Sequence[Any], source: str) -> None:
    turns = [turn for chat in chats if is_chat(chat) for turn in chat if isinstance(turn, dict)]
    if roles and not any(_is_heard(turn, roles) for turn in turns):
        heard = ", ".join(sorted(set(map(_role, turns))))
        remedy = f"Choose from: {heard}" if heard else "It has no chats, so leave out --role"
        raise StsError(f"nobody in {source} has the role {' or '.join(roles)}. {remedy}.")


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if isinstance(value, str) or is_chat(value):
        yield path + "[]" * is_chat(value), value
    elif isinstance(value, dict | list) and depth:
        items = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        for key, item in items:
            yield from _leaves(item, f"{path}[]" if key is None else f"{path}.{key}", depth - 1)


def _role(turn: dict[str, Any]) -> str:
    name = str(next((turn[key] for key in _SPEAKERS if turn.get(key)), "")).lower()
    return _ROLES.get(name, name)


def _is_heard(turn: Any, roles: Sequence[str]) -> bool:
    if not isinstance(turn, dict):
        return False
    if roles:
        return _role(turn) in (_role({"role": role}) for role in roles)
    return _role(turn) not in ("system", "tool")


def _said(part: Any) -> str | None:
    """The text of a turn, or of its content, which is a string or a list of parts."""
    if isinstance(part, dict):
        return _said(next((part[key] for key in _SAID if part.get(key)), None))
    if isinstance(part, list):
        return "\n".join(filter(None, map(_said, part)))
    return part if isinstance(part, str) else None


def column_with(text: str, columns: Sequence[str]) -> str:
    """The column that a name means, or that a path leads into."""
    return text if text in columns else (split_path(text, columns) or [text])[0]

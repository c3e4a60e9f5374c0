"""Rule-labelled pairs, for differences that every teacher is blind to, and their harmless twins."""

import itertools
import random
import re
from collections.abc import Callable, Iterator, Sequence

from stslib.features.clashes import plain_batch, unpaired_numbers
from stslib.features.substitutes import SMALL_WORDS, THINGS
from stslib.text import nltk_data
from stslib.text.pairs import as_texts
from tools.distil.manufacture import Editor
from tools.distil.teachers import Pair

_SAME, _NEAR, _DIFFERENT = 4.8, 4.3, 3.0  # "some important information differs" is 3
_OTHER_NUMBER = 3.2
_NUMBER = re.compile(r"(?<![\w$£€.,-])\d+(\.\d+)?(?![\w%,.-])")
_NAME = r"(?:the )?\w+"
# Each group's ways to write an amount differ from one another, and each way has its spellings.
_AMOUNTS = [
    [["-{}", "minus {}", "negative {}"], ["{}"]],
    [
        ["${}", "{} dollars"],
        ["€{}", "{} euros"],
        ["£{}", "{} pounds"],
        ["¥{}", "{} yen"],
        ["{}%", "{} percent"],
    ],
    [
        ["> {}", "more than {}", "over {}"],
        ["< {}", "less than {}", "under {}"],
        ["= {}", "exactly {}"],
    ],
    [
        ["{} kg", "{} kilograms", "{},000 g"],
        ["{}g", "{} grams"],
        ["{} mg", "{} milligrams"],
        ["{} lb"],
    ],
    [
        ["{}km", "{} kilometres", "{},000 meters"],
        ["{} metres", "{} m"],
        ["{} mm"],
        ["{} miles"],
        ["{} cm"],
    ],
    [["{}GB", "{} gigabytes", "{} GB"], ["{}MB", "{} megabytes"], ["{} TB"]],
    [["{} thousand", "{},000", "{}k"], ["{} million", "{},000,000"], ["{} billion", "{}bn"]],
    [["{} hours", "{} hrs"], ["{} minutes", "{} min"], ["{} days"], ["{} weeks"]],
    [["A{}"], ["B{}"], ["A{}+"], ["A#{}"]],
]
# Verbs in one entry may stand for each other.
_ACTIONS = (
    "make create build/use/delete remove cancel/change update edit/find locate/buy purchase order"
    "/sell/open/close/start begin/stop/send/receive/check see view/add/fix repair/move transfer"
    "/copy/hide/pay/read/write/save keep/install/play/share/clean/learn/teach/avoid prevent"
).split("/")


def minimal_pairs(sentences: Sequence[str], count: int) -> dict[Pair, float]:
    """Up to `count` of each kind, made from these sentences."""
    draw = random.Random(0)
    texts = draw.sample([text for text in sentences if len(text) < 90], k=len(sentences) // 2)
    editor, made = Editor(texts[:20_000], draw), dict[Pair, float]()
    kinds: list[Callable[[str, Editor], Iterator[tuple[str, str, float]]]]
    kinds = [_amounts, _directions, _voices, _opposites, _suffixes, _small_words, _antonyms]
    for kind in kinds:
        rows = (row for text in texts for row in kind(text, editor) if row[0] != row[1])
        made |= {(a, b): label for (a, b, label), _ in zip(rows, range(count), strict=False)}
    return made


def _amounts(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    if found := _NUMBER.search(text):
        one, other = editor.draw.sample(editor.draw.choice(_AMOUNTS), 2)
        first, second, third = (
            text[: found.start()] + editor.draw.choice(way).format(found[0]) + text[found.end() :]
            for way in (one, one, other)
        )
        yield from _with_twin(first, second, third)


def _directions(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    if found := re.search(rf"\b(from|in|for|with) ({_NAME}) (to|on|at) ({_NAME})(?=\W*$)", text):
        before, after = text[: found.start()], text[found.end() :]
        moved, swapped = (found.expand(order) for order in (r"\3 \4 \1 \2", r"\1 \4 \3 \2"))
        yield from _with_twin(text, before + moved + after, before + swapped + after)


def _voices(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    """A sentence lends its verb. Who does what to whom is drawn at random."""
    if found := re.search(r"\b([a-z]{3,}(?:ed|ght|old)) (?:the|a) ", text):
        nouns = (
            word for word in iter(lambda: editor.draw.choice(editor.words), "") if _is_noun(word)
        )
        who, whom = (
            editor.draw.choice([f"the {next(nouns)}"] * 3 + [editor.draw.choice(editor.names)])
            for _ in "12"
        )
        tail = editor.draw.choice(["", "", " last year", " on Monday", " again", " in the end"])
        active, passive, swapped = (
            f"{words[0].upper()}{words[1:]}{tail}."
            for words in (
                f"{who} {found[1]} {whom}",
                f"{whom} was {found[1]} by {who}",
                f"{whom} {found[1]} {who}",
            )
        )
        yield from _with_twin(active, passive, swapped)
        yield swapped, passive, _DIFFERENT


def _opposites(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    """A negated opposite keeps the sense."""
    if (negated := editor.negate_opposite(text)) != text:
        yield text, negated, _NEAR
        yield negated, negated.replace(" not ", " ", 1), _DIFFERENT - 0.4


def _suffixes(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    if found := re.search(r"(?<=[a-z] )[A-Z][A-Za-z]*", text):
        one, other = (
            text[: found.start()] + found[0][0] + mark + text[found.end() :]
            for mark in editor.draw.sample(["", "+", "++", "#"], 2)
        )
        yield from _with_twin(one, one, other)


def _small_words(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    """When is not where, and may is not must."""
    if (changed := editor.small_word(text)) != text:
        yield text, changed, _DIFFERENT + 0.3
        yield text, editor.synonym(text), _NEAR


def _antonyms(text: str, editor: Editor) -> Iterator[tuple[str, str, float]]:
    if (changed := editor.antonym(text)) != text:
        yield text, changed, _DIFFERENT - 0.2
        yield text, editor.synonym(text), _NEAR


def _with_twin(text: str, same: str, different: str) -> Iterator[tuple[str, str, float]]:
    yield text, same, _SAME
    yield text, different, _DIFFERENT


def _is_noun(word: str) -> bool:
    senses = nltk_data.wordnet().synsets(word)
    return bool(senses) and all(sense.pos() == "n" for sense in senses)


def contrasting_pairs(sentences: Sequence[str], count: int) -> dict[Pair, float]:
    """More kinds, each beside an edit that keeps the sense."""
    draw = random.Random(1)
    texts = draw.sample(short := [text for text in sentences if len(text) < 100], k=len(short))
    editor, made = Editor(texts[:20_000], draw), dict[Pair, float]()
    edits = [member_of(THINGS), member_of(SMALL_WORDS), other_verb, Editor.number, Editor.name]
    for edit in edits:
        changed = ((text, edit(editor, text)) for text in draw.sample(texts, len(texts)))
        for text, other in itertools.islice(
            ((a, b) for a, b in changed if a.lower() != b.lower()), count
        ):
            made[text, other] = _OTHER_NUMBER if edit is Editor.number else _DIFFERENT
            if (same := editor.synonym(text)) != text:
                made[text, same] = _NEAR + 0.2
    # An edit may only have spelt a number in digits.
    counted = [pair for pair, label in made.items() if label == _OTHER_NUMBER]
    clashes = unpaired_numbers(
        plain_batch(*(as_texts([p[n] for p in counted]) for n in (0, 1)))
    ).clashes
    return made | {
        pair: _SAME for pair, differs in zip(counted, clashes, strict=True) if not differs
    }


def member_of(sets: Sequence[str]) -> Callable[[Editor, str], str]:
    members = [[member.split("/") for member in each.split()] for each in sets]
    others = {
        word: [other[min(n, len(other) - 1)] for other in each if other is not member]
        for each in members
        for member in each
        for n, word in enumerate(member)
    }
    pattern = re.compile(rf"\b({'|'.join(others)})\b", re.IGNORECASE)

    def edit(editor: Editor, text: str) -> str:
        def other(found: re.Match[str]) -> str:
            word = editor.draw.choice(others.get(found[0].lower(), [found[0]]))  # ı matches i
            return word.capitalize() if found[0][0].isupper() else word

        return pattern.sub(other, text, count=1)

    return edit


def other_verb(editor: Editor, text: str) -> str:
    """To make something is not to use it."""
    if not (
        found := re.search(
            rf"\b(?:I|to|you|please) ({'|'.join(' '.join(_ACTIONS).split())})\b", text
        )
    ):
        return text
    other = editor.draw.choice([each for each in _ACTIONS if found[1] not in each.split()])
    return text[: found.start(1)] + editor.draw.choice(other.split()) + text[found.end(1) :]

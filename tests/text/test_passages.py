import random
import re

import pyarrow as pa
import pytest

from stslib.text import passages
from stslib.text.passages import passages_of


def cut(*texts, shortest=1):
    found = passages_of(pa.array(texts), shortest)
    pieces = found.texts.to_pylist()
    return [pieces[low:high] for low, high in zip(found.bounds, found.bounds[1:], strict=False)]


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. J. Smith of the U.S. paid 3.50 for it. |Why? |“No idea!” |he said.",
        "Question: |what is x?\n|- a list\n\n|a line that is\nwrapped",
        "a title with no stop |The next sentence.",
        "今天下雨。|他说：|「不去！」|好",
        "今日は雨です。|行きますか？|はい",
        "هل أنت هنا؟ |نعم.",
        "वह घर गया। |मैं नहीं।",
        "Он живёт на ул. Ленина. |Это далеко.",
        "Das ist z.B. gut. |Ja… |¿Qué? |비가 온다. |Evet.",
    ],
)
def test_sentences_in_each_script(marked):
    assert cut(marked.replace("|", "")) == [marked.split("|")]


def plainly(text):
    """For ASCII text within the limit."""
    pieces, start = [], 0
    for gap in re.finditer(r"(?<=\S)\s+", text):
        before, after = text[start : gap.start()], text[gap.end() :]
        word, closed = (re.search(r"([A-Za-z]*)\.$", before.rstrip(')"')), before.rstrip(')"'))
        is_abbreviation = word and (
            word[1].lower() in passages.ABBREVIATIONS
            or re.search(r"((?<![A-Za-z])[A-Z]|\.[a-z])\.$", closed)
        )
        if (
            (closed.endswith(tuple(".!?:")) and not is_abbreviation)
            or gap[0].count("\n") > bool(re.match("[a-z]", after))
            or (before[-1] >= "a" and re.match(rf"({'|'.join(passages.OPENERS)})(\s|$)", after))
        ):
            pieces, start = [*pieces, text[start : gap.end()]], gap.end()
    return [*pieces, text[start:]] if text[start:] else pieces


def test_against_the_plain_version():
    draw = random.Random(0)
    parts = [*'dog The It Mr Zed J a e.g 3 . . ? : ) "'.split(), " ", " ", " ", " ", "\n"]
    texts = ["".join(draw.choices(parts, k=draw.randint(0, 14))) for _ in range(3000)]
    assert cut(*texts) == list(map(plainly, texts))


def test_nothing_is_lost_and_nothing_is_very_long_or_short():
    texts = ["é" * 5000, "word " * 1000, "1. " * 100, "", "😀" * 999]
    found = cut(*texts, shortest=30)
    assert ["".join(pieces) for pieces in found] == texts
    sizes = [len(piece.encode()) for pieces in found for piece in pieces[:-1]]
    assert min(sizes) >= 30 and max(sizes) <= 2 * passages.LONGEST
    assert passages_of(pa.array(["añb 雨"])).sizes.tolist() == [7]

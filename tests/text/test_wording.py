import random
import re
import unicodedata

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from stslib.text.wording import begins_with, overlap, spelling, word_count

PIECES = [
    "cat",
    "Cat",
    "dog",
    "É",
    "e\u0301",
    " ",
    "  ",
    "\t",
    "\u00a0",
    ",",
    ".",
    "—",
    "'",
    "$",
    "雨",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


def plain_words(text):
    """For text without digits."""
    text = unicodedata.normalize("NFD", text).replace("雨", " 雨 ")
    spaced = "".join(" " if unicodedata.category(c)[0] == "P" else c for c in text.lower())
    return spaced.split() or text.split() or [""]


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1))
def test_against_plain_versions(pairs):
    pairs = [(f"a{one}", f"{other}a") for one, other in pairs]
    a, b = (pa.array(side) for side in zip(*pairs, strict=True))
    sets = [[set(plain_words(text)) for text in pair] for pair in pairs]
    assert overlap(a, b).to_pylist() == [len(x & y) / len(x | y) for x, y in sets]
    assert spelling(a).to_pylist() == ["".join(plain_words(text)) for text, _ in pairs]
    assert word_count(a).to_pylist() == [len(re.findall(r"[^ \t]+", text)) for text, _ in pairs]


def test_contractions_and_endings_make_no_other_word():
    a = ["She is late.", "I can't go, and won't.", "The dog barked loudly.", "We do n't study"]
    b = ["She’s late.", "I cannot go, and will not.", "The dogs bark loud.", "We do not studied"]
    assert overlap(pa.array(a), pa.array(b)).to_pylist() == [1] * 4


def test_what_counts_as_the_same_text():
    groups = [
        ["Don't go.", "do n't go", "DONT GO"],
        ["1,000,000", "1000000"],
        ["a well-known 3-day trip", "A well known 3 day trip."],
        ["5%", "5 %"],
        *(
            [text]
            for text in (
                "5",
                "-5",
                "(-$5)",
                "$5",
                "1.5",
                "15",
                "1,5",
                "1/5",
                "1-5",
                "1 5",
                "A-",
                "A",
                "1.5.1",
                "1.51",
            )
        ),
        *([text] for text in ("C#", "C++", "C", "a != b", "a = b", "?!", "...")),
    ]
    spelt = [set(spelling(pa.array(group)).to_pylist()) for group in groups]
    assert all(len(each) == 1 for each in spelt)
    assert len(set().union(*spelt)) == len(groups)


def test_begins_with_equals_the_plain_reference():
    a, b = (
        [
            " ".join(random.Random(seed + n).choices(["a", "ab", "É"], k=1 + n % size))
            for n in range(300)
        ]
        for seed, size in ((0, 3), (1, 4))
    )
    expected = [x.startswith(f"{y} ") or y.startswith(f"{x} ") for x, y in zip(a, b, strict=True)]
    assert any(expected)
    assert begins_with(pa.array(a), pa.array(b)).tolist() == expected

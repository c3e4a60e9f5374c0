import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stslib.text.pairs import MAX_BYTES, MAX_WORDS, REASONS, as_texts, batches, tokenise_pairs
from tests.reference import tokens_of

CLITIC = r"'(?:s|d|m|re|ve|ll)(?![a-z\d])"
NOT = r"n't(?![a-z\d])"
INSIDE = rf"(?!{NOT})[a-z\d]|(?<=\d)[.,:](?=\d)|(?!{CLITIC})'(?=[a-z])"
PLAIN_TOKEN = re.compile(rf"{NOT}|{CLITIC}|[a-z\d](?:{INSIDE})*|\S", re.IGNORECASE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't pay $12,000.50.", "I ca n't pay $ 12,000.50 ."),
        ("we do n't know , it 's late", "we do n't know , it 's late"),
        (
            "O'Neil's well-known U.S. trip, e.g. at 10:30",
            "O'Neil 's well - known U.S. trip , e.g. at 10:30",
        ),
        ("Zoë’s ﬁrst “café”", 'Zoe \'s first " cafe "'),
        ("今天🙂Привет\u00a0мир\u200b", "今 天 🙂 Привет мир"),
    ],
)
def test_examples(text, expected):
    assert tokens_of([text]) == [expected.split()]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["do", "N", "n", "'", "t", "s", "ll", "7", ",", ":", "-", " "])
        ).map("".join)
    )
)
def test_equals_the_plain_expression(texts):
    assert tokens_of(texts) == [PLAIN_TOKEN.findall(text) for text in texts]


@given(st.lists(st.text(), min_size=1))
def test_a_sentence_is_split_the_same_in_any_batch(texts):
    assert tokens_of(texts) == [tokens_of([text])[0] for text in texts]


def test_reasons():
    texts = [None, " \t\u00a0", "a " * (MAX_WORDS + 1), "a" * (MAX_BYTES + 1), "a, " * MAX_WORDS]
    tokens, problems = tokenise_pairs(as_texts(texts), as_texts(["fine"] * 5))
    assert REASONS.take(problems).to_pylist() == [
        "missing sentence",
        "empty sentence",
        "text over 2,000 words",
        "text over 50,000 bytes",
        None,
    ]
    assert tokens.sentences.size == 2


def test_long_texts_make_smaller_batches():
    sizes = [len(a) for a, _ in batches(["x" * 40_000] * 100, ["y"] * 100)]
    assert sum(sizes) == 100
    assert max(sizes) <= 51

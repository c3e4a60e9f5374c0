import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stslib.text import tokens as module
from stslib.text.arrays import Ragged, decoded
from stslib.text.pairs import ERRORS, MAX_BYTES, MAX_WORDS, as_texts, batches, tokenise_pairs
from stslib.text.splitting import split_tokens
from stslib.text.tokens import Tokeniser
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


@given(st.lists(st.lists(st.text("aB.'n t7,\t\0é\u0301\u00a0¨雨") | st.text()), max_size=5))
def test_what_is_remembered_changes_no_token(batches_of_texts):
    tokeniser = Tokeniser()
    for texts in batches_of_texts:
        offsets, spelt, _ = split_tokens(as_texts(texts))
        whole = Ragged(offsets, decoded(spelt))
        assert tokens_of(texts, tokeniser) == [whole.row(n) for n in range(len(texts))]


def test_each_form_is_worked_on_once_and_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(module, "MAX_FORMS", 3)
    tokeniser, asked = Tokeniser(), []

    def lengths(forms):
        asked.append(decoded(forms.spelt))
        return forms.spelt.lengths

    for text in ("a bb a", "bb, ccc", "a dddd"):
        tokens = tokeniser(as_texts([text]))
        found = tokens.sentences.through(tokens.by_form(lengths)).values
        assert found.tolist() == list(map(len, tokens_of([text])[0]))
    assert asked == [["a", "bb"], [",", "ccc"], ["a", "dddd"]]


def test_an_interrupted_call_leaves_nothing_half_remembered():
    def split(chunks):
        if "four" in chunks.to_pylist():
            raise KeyboardInterrupt
        return split_tokens(chunks)

    tokeniser = Tokeniser(split)
    tokeniser(as_texts(["one two"]))
    with pytest.raises(KeyboardInterrupt):
        tokeniser(as_texts(["three four"]))
    assert tokens_of(["four one five"], tokeniser) == [["four", "one", "five"]]


def test_reasons():
    texts = [None, " \t\u00a0", "a " * (MAX_WORDS + 1), "a" * (MAX_BYTES + 1), "a, " * MAX_WORDS]
    tokens, errors = tokenise_pairs(as_texts(texts), as_texts(["fine"] * 5), Tokeniser())
    assert ERRORS.take(errors).to_pylist() == [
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
    assert max(sizes) <= 26

import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stslib.models.protocol import Request
from stslib.text.arrays import Ragged, decoded, encoded
from stslib.text.pairs import as_texts
from stslib.text.phrases import PhraseTokeniser
from stslib.text.splitting import normalised, split_tokens
from stslib.text.symbols import _RESPELLINGS, split_with_symbols
from tests.reference import tokens_of

PHRASES = ["turn off", "off side", "heart attack"]


def split(texts):
    offsets, spelt, _ = split_with_symbols(as_texts(texts))
    return [Ragged(offsets, decoded(spelt)).row(n) for n in range(len(texts))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-7 and 3-4, (−.5)", "minus 7 and 3 - 4 , ( minus 0.5 )"),
        ("€20 or $1.5bn", "euros 20 or dollars 1.5 billion"),
        ("n>=2 a≠b <i>x</i>", "n at least 2 a not equals b x"),
        ("F# A+ B- R&D 9%", "F sharp A plus B minus R and D 9 percent"),
        ("parseHTMLPage max_size McCoy YouTube", "parse HTML Page max _ size McCoy YouTube"),
        ("ZX81 64GB", "ZX 81 64 GB"),
    ],
)
def test_examples(text, expected):
    assert tokens_of([text], PhraseTokeniser(encoded(PHRASES))) == [expected.split()]


@given(st.lists(st.text("aBc5-$€.<=≠#+°éЖ語٣１ m", max_size=12)))
def test_respelling_equals_every_rule_tried_on_every_text(texts):
    def respelt(text):
        one = normalised(as_texts([text.replace("≠", "!=")]))
        for pattern, replacements in _RESPELLINGS.items():
            if pc.match_substring_regex(one, pattern).true_count:
                for old, new in replacements:
                    one = pc.replace_substring_regex(one, old, new)
        return decoded(split_tokens(one)[1])

    assert split(texts) == list(map(respelt, texts))


@given(
    st.lists(
        st.lists(
            st.sampled_from([*"aB5-$.<=#+ m", "turn ", "OFF ", "side ", "heart ", "attack"])
        ).map("".join)
    )
)
def test_phrases_equal_a_plain_search_whatever_is_remembered(texts):
    def joined(tokens):
        if len(tokens) > 1 and (both := " ".join(tokens[:2]).lower()) in PHRASES:
            return [both, *joined(tokens[2:])]
        return tokens and [tokens[0], *joined(tokens[1:])]

    tokeniser = PhraseTokeniser(encoded(PHRASES))
    expected = [
        joined([token for tokens in split(text.split(" ")) for token in tokens]) for text in texts
    ]
    assert tokens_of(texts, tokeniser) == expected
    assert [tokens_of([text], tokeniser)[0] for text in texts] == expected


def test_only_the_same_text_gets_5_by_rule(default):
    different = [
        ("-3 points", "3 points"),
        ("F#", "F"),
        ("£9", "$9"),
        ("a*b", "a/b"),
        ("n < 1", "n > 1"),
    ]
    same = [("Don't stop!", "do n't stop"), ("maxSize", "max_size")]
    a, b = map(as_texts, zip(*different, *same, strict=True))
    settled = default._inner.predict(a, b, Request()).is_settled
    assert settled.tolist() == [False] * len(different) + [True] * len(same)

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stslib
from stslib import StsError
from stslib.filters.rules.wording import MAX_WORDS
from stslib.text import flaws, languages, wording
from stslib.text.languages import languages_of, parse_languages
from stslib.text.makeup import makeup
from stslib.text.mistranslation import Coverage
from stslib.text.pairs import as_texts
from stslib.text.wording import overlap


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Stop when x < 3 and y > 4, then press <Enter>.", None),
        ("R&D costs rose; so did sales.", None),
        ("मुझे किताबें पसंद हैं।", None),
        ("他在2019年来了。", None),
        ("<p>The cat sat.</p>", "markup"),
        ('A <a href="x">cat', "markup"),
        ("Fish &amp; chips", "markup"),
        ("Read it at https://example.org today", "url"),
        ("See shop.example/items?id=7 for more", "url"),
        ("docs.example.org", "url"),
        ("lib/core/main.py", "url"),
        ("Use either/or, or 5 km/h in the U.S./Canada, e.g. with Node.js.", None),
        ("Â\u00a0Ð¿Ñ€Ð¸Ð²ÐµÑ‚ to you all", "garbled"),
        ("Il a dit « été\u00a0» à l’ÉTÉ", None),
        ("The cafÃ© is shut", "garbled"),
        ("?! ... --", "few-letters"),
        ("12 34 56 kg", "few-letters"),
        (None, "few-letters"),
        ("buy now buy now buy now buy now", "repetition"),
        ("Nooooooooooo way", "repetition"),
    ],
)
def test_junk(text, kind):
    assert flaws.junk(as_texts(["A plain one.", text])).to_pylist() == [None, kind]


@pytest.mark.parametrize(
    ("other", "is_cut"),
    [
        ("The council voted to raise", True),
        ("The council voted to raise the.", True),
        ("The council voted on Monday to raise the parking...", True),
        ("市议会周一投票", True),
        ("Parking fees go up.", False),
        ("Der Rat hebt die Parkgebühren an.", False),
        ("สภาลงมติขึ้นค่าจอดรถ", False),
        ("Council votes for higher fees", False),
        ("On Monday the council voted for higher parking fees", False),
        ("市议会周一投票决定提高停车费。", False),
    ],
)
def test_truncation(other, is_cut):
    both = ["The council voted on Monday to raise parking fees.", other]
    assert flaws.is_truncated(as_texts(both), as_texts(both[::-1])).tolist() == [is_cut] * 2


@pytest.mark.parametrize(
    ("english", "other", "language", "is_cut"),
    [
        ("Tom cannot find his new bag.", "Tom findet seine neue Tasche nicht.", "de", False),
        (
            "Tom cannot find his new bag in the garden.",
            "Tom kann seine neue Tasche nicht",
            "de",
            True,
        ),
        ("The folder could not be opened.", "Ordner nicht zu öffnen", "de", False),
        ("wake me up at seven on monday", "réveille-moi à sept heures lundi", "fr", False),
        ("wake me up at seven on monday", "réveille-moi à sept", "fr", True),
        ("Thank you very much indeed.", "Merci.", "fr", False),
    ],
)
def test_cut_translations(english, other, language, is_cut):
    a, b = as_texts([english]), as_texts([other])
    score = stslib.load("multi").score
    assert Coverage(a, b, ["en", language], score).is_truncated().tolist() == [is_cut]
    assert Coverage(b, a, [language, "en"], score).is_truncated().tolist() == [is_cut]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("make a loud noise", "produce a sound that is harsh or loud."),
        ("look at quickly.", "Look at quickly or in secret."),
        ("I am older than you.", "I am older than you are."),
    ],
)
def test_a_gloss_or_a_whole_sentence_is_not_truncated(one, other):
    assert not flaws.is_truncated(as_texts([one]), as_texts([other]))[0]


def test_traditional_chinese_is_not_japanese():
    texts = as_texts(["地區的火車時間", "電車の時間を教えて"])
    assert languages_of(texts, ["en", "zh"]).to_pylist() == ["zh", "ja"]


def test_chinese_and_japanese_are_measured_like_other_text():
    english, chinese, japanese = (
        "I bought a new car yesterday.",
        "我昨天买了一辆新车。",
        "昨日新しい車を買いました。",
    )
    assert (
        max(flaws.length_ratio(as_texts([english] * 2), as_texts([chinese, japanese])).to_pylist())
        < 1.2
    )
    texts = as_texts([english, chinese, japanese])
    too_long = [MAX_WORDS.fails(texts, texts, {"max_words": most}).tolist() for most in (5, 6, 7)]
    assert too_long == [[True] * 3, [False, False, True], [False] * 3]
    assert overlap(as_texts(["我买了新车"]), as_texts(["我卖了新车"])).to_pylist() == [4 / 6]


def test_languages():
    texts = [
        "Der Zug fährt um neun Uhr ab.",
        "The train\x00 leaves at nine.",
        "火車九點出發，請準時到達。",
        "OK",
        None,
    ]
    assert languages_of(as_texts(texts), ["en"]).to_pylist() == ["de", "en", "zh", None, None]
    assert parse_languages("EN, German,pt-BR") == ["en", "de", "pt"]
    with pytest.raises(StsError, match="no language 'ger'"):
        parse_languages("ger")


def test_which_texts_are_foreign():
    texts = as_texts(
        [
            "Der Zug fährt um neun Uhr ab.",
            "A train leaves for Leeds at nine.",
            "Hallo",
            "火車九點出發，請準時到達。",
        ]
    )
    assert languages.is_foreign(texts, ["en"]).tolist() == [True, False, False, True]
    assert parse_languages("nb,fil") == ["no", "tl"]


@given(st.lists(st.text("aAb é雨.<!/ \t5", max_size=25), max_size=5))
def test_the_makeup_of_a_text(texts):
    for text, *found in zip(texts, *makeup(as_texts(texts)), strict=True):
        words, runs = text.lower().split(), re.findall(r"(([a-z!?])\2*|.)", text.lower())
        counts = [len("".join(words)), sum(map(str.isalpha, text)), len(words), len(set(words))]
        marks = ["<" in text, bool(re.search(r"/|\.[^\W\d]", text))]
        assert found == [*counts, max((len(run) for run, _ in runs), default=0), *marks]


@given(st.lists(st.sampled_from(["a", "bb", "ccc", "7", "x9"]), min_size=1, max_size=9))
def test_repeats_and_keys_of_words(words):
    def is_repeat(start, stop, period):
        is_enough = stop - start >= max(period, 2) or (
            stop - start >= period and stop == len(words)
        )
        return is_enough and words[start:stop] == words[start - period : stop - period]

    spans = itertools.combinations(range(len(words) + 1), 2)
    repeats = [words[a:b] for a, b in spans if any(is_repeat(a, b, p) for p in range(1, a + 1))]
    texts = as_texts([" ".join(words), " ".join(words[::-1])])
    assert wording.longest_repeat(texts)[0] == max(
        (len("".join(each)) for each in repeats), default=0
    )

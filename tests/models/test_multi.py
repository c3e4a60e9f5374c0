from collections import Counter

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib._warnings import collected_warnings
from stslib.judge.explanation import marked_up
from stslib.models.foreign import warn_if_foreign
from stslib.models.protocol import AlignedWords
from stslib.text.arrays import decoded
from stslib.text.pairs import as_texts

GUITAR = {
    "en": "A man is playing the guitar.",
    "ar": "رجل يعزف على الجيتار.",
    "de": "Ein Mann spielt Gitarre.",
    "es": "Un hombre toca la guitarra.",
    "fr": "Un homme joue de la guitare.",
    "hi": "एक आदमी गिटार बजा रहा है।",
    "it": "Un uomo suona la chitarra.",
    "ja": "男性がギターを弾いている。",
    "ko": "한 남자가 기타를 연주하고 있다.",
    "nl": "Een man speelt gitaar.",
    "pl": "Mężczyzna gra na gitarze.",
    "pt": "Um homem está tocando guitarra.",
    "ru": "Мужчина играет на гитаре.",
    "tr": "Bir adam gitar çalıyor.",
    "zh": "一个男人在弹吉他。",
}
FINNISH = "Juna lähtee asemalta huomenna aamulla yhdeksältä."


@pytest.fixture(scope="module")
def multi():
    return stslib.load("multi")


def words(model, *texts):
    tokens = model._inner.lexicon.tokeniser(as_texts(texts))
    return [decoded(tokens.forms.spelt.take(tokens.sentences.row(n))) for n in range(len(texts))]


def test_every_language_finds_its_translation(multi):
    assert multi.name == "multi-1" and multi._inner.traits.languages == sorted(GUITAR)
    for text in GUITAR.values():
        assert (
            min(multi.score(text, GUITAR.values()))
            > max(multi.score(text, ["The bank raised its fees."])) + 1
        )


@pytest.mark.parametrize(
    ("anchor", "closer", "farther"),
    [
        (
            "Das Zimmer kostet 1.200 Euro.",
            "The room costs 1,200 euros.",
            "The room costs 300 euros.",
        ),
        ("Je n'aime pas le café.", "I don't like coffee.", "I like coffee."),
        ("Я не знаю ответа.", "Ich weiß die Antwort nicht.", "Ich weiß die Antwort."),
        ("玛丽住在伦敦。", "Mary lives in London.", "Tom lives in Paris."),
    ],
)
def test_numbers_negation_and_names_count(multi, anchor, closer, farther):
    first, second = multi.score(anchor, [closer, farther])
    assert first > second


def test_the_tokeniser(multi):
    assert words(multi, "1.000,5 und -3", "१२ ٣", "año", "", "a\nb") == [
        *(["1000.5", "und", "−", "3"], ["12", "3"], ["año"], [], ["a", "b"])
    ]
    assert words(multi, "किताब") != words(multi, "कताब")
    assert multi.score(["สวัสดี"], ["ขอบคุณ"])[0] < 4  # words of an unknown script stay apart


def test_a_score_depends_on_its_pair_alone(multi, tmp_path):
    a, b = list(GUITAR.values()), [*list(GUITAR.values())[1:], FINNISH]
    multi.save(tmp_path / "saved")
    alone = [stslib.load(tmp_path / "saved").score(b[::-1], a[::-1])[::-1], multi.score(a, b)]
    np.testing.assert_allclose(*alone, atol=1e-4)


def test_both_engines(on, tmp_path, multi):
    pairs = pd.DataFrame({"sentence1": GUITAR["en"], "sentence2": list(GUITAR.values())})
    pairs.to_csv(path := tmp_path / "in.tsv", sep="\t", index=False)
    ran = on("score", path, "--model", "multi", "--intervals", "-o", tmp_path / "t", "--json")
    rows = stslib.read(tmp_path / "t")
    assert not any("language" in warning for warning in ran.json["warnings"])
    expected = multi.score(rows["sentence1"], rows["sentence2"], intervals=True)
    np.testing.assert_allclose(rows[["sts_score", "sts_low", "sts_high"]].T, expected, atol=1e-4)


def test_the_right_model_is_named(sts, tmp_path):
    others = [
        GUITAR["ru"],
        "Der Zug nach Berlin fährt um neun Uhr ab.",
        FINNISH,
        "A guy plays the guitar.",
    ] * 6
    pairs = pd.DataFrame(
        {"sentence1": GUITAR["en"], "sentence2": others, "label": [5, 0, 1, 4] * 6}
    )
    pairs.to_csv(path := tmp_path / "in.tsv", sep="\t", index=False)
    for command in (["score"], ["evaluate"], ["train", "-o", tmp_path / "model"]):
        english, taught = sts(*command, path).err, sts(*command, path, "--model", "multi").err
        assert "18 of 24 rows do not look like English: Russian 6, German 6, Finnish 6." in english
        assert "--model multi" in english
        assert "6 of 24 rows are in languages that this model was not taught: Finnish 6." in taught
    assert stslib.load(tmp_path / "model")._inner.traits.languages == sorted(GUITAR)


@pytest.mark.parametrize(
    ("rows", "is_warned"), [([10] * 6, False), ([10] * 12, True), ([30, 10], True)]
)
def test_the_detectors_scattered_errors_bring_no_warning(rows, is_warned):
    counts = Counter({f"not taught:x{n}": count for n, count in enumerate(rows)}, checked=1000)
    with collected_warnings() as warnings:
        warn_if_foreign(counts, 1000)
    assert bool(warnings) == is_warned


def test_pieces_and_unspaced_words_are_marked():
    a, b = marked_up(
        "Hausboot im Ausbau", "一个男人", AlignedWords([], ["haus", "-boot"], ["男人"])
    )
    assert a.count("<span") == 2 and a.endswith("boot</span> im Ausbau")
    assert b.startswith("一个<span") and b.endswith("男人</span>")


def test_mine_aligns_two_languages():
    english = [GUITAR["en"], "My sister bought a new car.", "It is raining today."]
    german = ["Heute regnet es.", GUITAR["de"], "Meine Schwester hat ein neues Auto gekauft."]
    found = stslib.mine(english, german, 3, top_k=1, model="multi")
    assert found["sts_match_position"].tolist() == [1, 2, 0]

import pytest

from stslib import StsError
from stslib.text import flaws
from stslib.text.functions import FUNCTIONS
from stslib.text.languages import languages_of, parse_languages
from stslib.text.pairs import as_texts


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
    assert flaws.is_truncated(as_texts(both), as_texts(both[::-1])).to_pylist() == [is_cut] * 2


@pytest.mark.parametrize(
    ("english", "other", "language", "is_cut"),
    [
        ("Tom cannot find his new bag.", "Tom findet seine neue Tasche nicht.", "de", False),
        ("Tom cannot find his new bag.", "Tom kann seine neue Tasche nicht", "de", True),
        ("wake me up at seven on monday", "réveille-moi à sept heures lundi", "fr", False),
        ("wake me up at seven on monday", "réveille-moi à sept", "fr", True),
        ("I am very hungry now.", "ตอนนี้ฉันหิวมากเลย", "th", False),
        ("Thank you very much indeed.", "Merci.", "fr", False),
        (None, None, "fr", False),
    ],
)
def test_cut_translations(english, other, language, is_cut):
    a, b = as_texts([english]), as_texts([other])
    assert flaws.is_cut_translation(a, b, ["en", language]).to_pylist() == [is_cut]
    assert flaws.is_cut_translation(b, a, [language, "en"]).to_pylist() == [is_cut]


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
    assert FUNCTIONS["sts_words"][0](as_texts([english, chinese, japanese])).to_pylist() == [
        6,
        6,
        7,
    ]
    overlap = FUNCTIONS["sts_overlap"][0](as_texts(["我买了新车"]), as_texts(["我卖了新车"]))
    assert overlap.to_pylist() == [0.8]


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

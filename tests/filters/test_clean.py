"""The presets clean and translations, and excluding by meaning."""

import json

import pytest

from tests.corpus.samples import tmx

CLEAN = [
    (None, "The train to Leeds leaves at nine.", "The Leeds train departs at 9."),
    (None, "The doctor bought a red sofa.", "A physician purchased a red couch."),
    ("duplicate", "The doctor bought a red sofa.", "A physician purchased a red couch."),
    ("junk", "<b>The shop opens at nine.</b>", "The store opens at 9."),
    (
        "truncated",
        "The old museum will close for repairs next month.",
        "The old museum will shut for repairs",
    ),
    (
        "language",
        "Der Zug nach Berlin fährt um neun Uhr ab.",
        "Der Zug nach Berlin geht um neun Uhr.",
    ),
    ("length-ratio", "He died.", "The man has sadly now passed away and died."),
    ("min-score", "Two dogs are playing in the snow.", "The council raised parking fees."),
]
TRANSLATIONS = [
    (None, "The train to Berlin leaves at nine.", "Der Zug nach Berlin fährt um neun Uhr ab."),
    (None, "My sister bought a new car.", "Meine Schwester hat ein neues Auto gekauft."),
    (
        "min-score",
        "The museum is closed on Mondays.",
        "Meine Schwester hat ein neues Auto gekauft.",
    ),
    ("untranslated", "The children are playing outside.", "The children are playing outside."),
    ("language", "The children are playing in the garden.", "Les enfants jouent dans le jardin."),
    (
        "truncated",
        "I would like to drink a glass of cold water now.",
        "Ich möchte jetzt ein Glas kaltes Wasser",
    ),
    ("garbled", "The museum opens early on Sundays.", "Das Museum Ã¶ffnet sonntags früh."),
    ("repetition", "We are going home now.", "Wir gehen jetzt nach Hause nach Hause."),
    ("numbers", "The old school was built in 1954.", "Die alte Schule wurde 1961 gebaut."),
    (
        None,
        "The shop closes at 6 pm and has 1,200 books.",
        "Der Laden schließt um 18 Uhr und hat 1.200 Bücher.",
    ),
    ("negation", "My brother does not eat fish on Fridays.", "Mein Bruder isst freitags Fisch."),
    (None, "That is not possible in this town.", "Das ist in dieser Stadt unmöglich."),
    (
        "added-sentence",
        "The library is closed on public holidays.",
        "Die Bibliothek ist an Feiertagen geschlossen. Es regnet oft.",
    ),
    ("length-ratio", "Good morning.", "Ich wünsche Ihnen einen sehr schönen guten Morgen."),
]


def write(path, rows):
    path.write_text("sentence1\tsentence2\n" + "".join(f"{a}\t{b}\n" for _, a, b in rows))
    return path


def reasons(path):
    return [json.loads(line)["sts_removed"] for line in path.read_text().splitlines()]


def test_clean_and_leaks(on, sts, tmp_path):
    sts("score", write(tmp_path / "in.tsv", CLEAN), "-o", table := tmp_path / "scored")
    (test := tmp_path / "test.txt").write_text("The doctor has bought a red sofa.\n")
    outputs = (
        "-o",
        tmp_path / "kept.tsv",
        "--removed",
        (removed := tmp_path / "out.jsonl"),
        "--overwrite",
    )
    rules = "--preset", "clean", "--min-score", 2.5, "--exclude", test
    assert on("filter", table, *outputs, *rules, "--json").json["kept"] == 2
    assert reasons(removed) == [rule for rule, *_ in CLEAN if rule]
    assert on("filter", table, *outputs, *rules, "--exclude-score", 4, "--json").json["kept"] == 1
    assert reasons(removed)[:2] == ["exclude-score"] * 2


@pytest.mark.parametrize("form", ["tsv", "tmx", "aligned"])
def test_translations(sts, tmp_path, form):
    inputs = [write(tmp_path / "in.tsv", TRANSLATIONS)]
    if form == "tmx":
        inputs = [tmp_path / "in.tmx"]
        inputs[0].write_text(tmx(*([("en", a), ("de", b)] for _, a, b in TRANSLATIONS)))
    elif form == "aligned":
        inputs = [tmp_path / "in.de", tmp_path / "in.en"]
        for path, side in zip(inputs, (2, 1), strict=True):
            path.write_text("".join(f"{row[side]}\n" for row in TRANSLATIONS))
    outputs = "-o", tmp_path / "kept.tsv", "--removed", tmp_path / "out.jsonl"
    ran = sts(
        "filter", *inputs, "--preset", "translations", "--languages", "en,de", *outputs, "--json"
    )
    assert ran.json["kept"] == 4
    assert reasons(tmp_path / "out.jsonl") == [rule for rule, *_ in TRANSLATIONS if rule]
    assert not list(tmp_path.glob(".*.search"))


def test_translations_from_a_table(on, sts, tmp_path):
    table, removed = tmp_path / "scored", tmp_path / "out.jsonl"
    sts("score", write(tmp_path / "in.tsv", TRANSLATIONS), "--model", "multi", "-o", table)
    rules = "--preset", "translations", "--languages", "de,en"
    on("filter", table, *rules, "-o", tmp_path / "kept.tsv", "--removed", removed)
    assert reasons(removed) == [rule for rule, *_ in TRANSLATIONS if rule]


def test_clean_follows_the_models_languages_and_translations_need_multi(sts, tmp_path):
    path = write(tmp_path / "in.tsv", CLEAN[5:6])
    for model, kept in (("default", 0), ("multi", 1)):
        sts("score", path, "--model", model, "-o", tmp_path / model)
        rules = "--preset", "clean", "--min-score", 0, "--json"
        assert (
            sts("filter", tmp_path / model, *rules, "-o", tmp_path / f"{model}.tsv").json["kept"]
            == kept
        )
    command = "filter", tmp_path / "default", "--preset", "translations", "-o", tmp_path / "t.tsv"
    assert "--languages en,de" in sts(*command).err
    assert "--model multi" in sts(*command, "--languages", "en,de").err

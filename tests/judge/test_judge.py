"""The judge's verdicts on single pairs, and its kernels beside plain versions."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import stslib
from stslib.judge import relations, typos
from stslib.judge.alignment import Alignment
from stslib.judge.judge import Judge
from stslib.judge.vetoes import VETOES, vetoes_in
from stslib.judge.words import LISTED, NAME, NEGATION, OPPOSITES, PARENTS, SENSES, UNLISTED
from stslib.model import scorer_of
from stslib.text import diff
from stslib.text.arrays import decoded, ragged
from stslib.text.pairs import as_texts
from stslib.text.remainders import Remainders
from tests.conftest import random_pairs
from tests.stories import BEES, BRIDGE, BRIDGE_AGAIN
from tools.distil.judge.labels import written_pairs

LOAN = "The committee has read your letter with care, and your request for a loan is {}."


@pytest.fixture(scope="module")
def judge(default):
    return Judge.of(scorer_of(default))


@pytest.mark.parametrize(
    ("text", "one", "other", "reason"),
    [
        (
            "Write a function that converts {}.",
            "miles to kilometres",
            "kilometres to miles",
            "order",
        ),
        ("What is the value of 14 {} 3 * 2?", "+", "-", "symbols"),
        ("Work out the value of {} for me.", "(4 + 5) * 6", "4 + 5 * 6", "symbols"),
        ("Ann has 3 red hats{}. How many hats has she?", "", " and 2 blue ones", "numbers"),
        ("Write a script that lists all the {} under a path.", "files", "directories", "words"),
        ("book a table for two in {} on friday evening", "leeds", "york", "words"),
        ("How many people lived in {} before the war?", "Warsaw", "Poland", "words"),
        ("Was the river straightened with {} canal?", "a lower", "an upper", "words"),
        ("What does {} stand for?", "CDB", "CBD", None),
        ("black 46 inch flat television, model {}", "kdl46w4100", "kdl46s4100", "code"),
        ("office network switch, model {}", "fs208", "gs208", "code"),
        ("soft camera case lcs {} in black", "csl", "csq", "words"),
        ("What does the acronym {} stand for?", "FIS", "FISS", "names"),
        ("Take two of the tablets {} a day with water.", "once", "twice", None),
        ("{}", "A", "B", None),
        ("The answer is {}.", "10²", "102", "numbers"),
        ("Upgrade to Python {}.", "3.1", "3.10", "numbers"),
        ("Find the {} element of the list.", "last", "least", "words"),
        ("The {} is in the garage now.", "cat", "car", "words"),
        ("Your parcel for {} has been shipped today.", "Dove", "Dover", "words"),
        ("The sample was tested for {} in the lab.", "nitrite", "nitrate", "names"),
        ("Send the contract to {} before noon.", "Mario", "Maria", "names"),
        ("Whom did King Henry {} marry first?", "VIII", "VII", "numbers"),
        ("The flat is at {} Cedar Close in Bristol.", "2A", "2B", None),
        ("The flood left {} of people homeless.", "hundreds", "thousands", "numbers"),
        ("The route is 12 {} long in all.", "km", "miles", "units"),
        ("It was {} degrees at dawn.", "-4", "4", None),
        ("The donor's group is {} on the card.", "AB-", "AB", "code"),
        ("The ledger has {} for March.", "(1,200.50)", "1,200.50", "code"),
        ("How was the exam? {}", "😀", "😢", "symbols"),
        (LOAN, "approved", "not approved", "polarity"),
        (BEES + LOAN, "granted", "refused", "words"),
        (BRIDGE + "{}", "Who promised a ferry?", "Who opposes the new road?", None),
    ],
)
def test_one_difference_decides(judge, text, one, other, reason):
    a, b = text.format(one), text.format(other)
    verdict = judge.verdict(a, b)
    assert not verdict.is_duplicate and not judge.verdict(b, a).is_duplicate
    assert reason in (None, verdict.reason)
    if reason:
        assert verdict.words_a or verdict.words_b
        assert all(word in f"{one} {other}" for word in (*verdict.words_a, *verdict.words_b))
    assert verdict.confidence == 0 or reason not in VETOES


@pytest.mark.parametrize(
    "other",
    [
        "How do I chnage the adress on my account?",
        "HOW DO I CHANGE THE ADDRESS ON MY ACCOUNT",
        "How do I  change the address\non my account ?",
        "Hello! How do I change the address on my account? Many thanks.",
        "How can I change the address on my account?",
    ],
)
def test_harmless_differences(judge, other):
    assert judge.verdict("How do I change the address on my account?", other).is_duplicate


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("{}! Would a smaller ladder work too?", "Thanks", "Thawks"),
        ("My parcel has come at last. {} you so much!", "Thank", "Thaank"),
        ("I {} send the money to my bank.", "couldn't", "could't"),
        ("My card {} work at the shop.", "doesn't", "deosn't"),
        (
            "The total was 121 {} litres in the winter of 2012, but that fell to 115 billion litres "
            "in the spring, according to the water board.",
            "billion",
            "billlion",
        ),
    ],
)
def test_a_typo_in_a_courtesy_a_negation_or_a_long_text(judge, text, right, wrong):
    assert judge.verdict(text.format(right), text.format(wrong)).is_duplicate


LITERALS = [
    ("git branch {} feature", "-d", "-D"),
    ("Run rm -rf {} to start again.", "./build", "/build"),
    ("^{}+$", r"\d", r"\D"),
    ("Print the result of name.{}() for me.", "lstrip", "rstrip"),
    ("echo {}", '"$HOME"', "'$HOME'"),
    ("The notes are at https://example.org/{}.", "aBcD", "AbCd"),
    ("Give 5 {} with water at night.", "mg", "mcg"),
    ("The output is 5 {}.", "mW", "MW"),
    ("The board is {} long.", "6'", '6"'),
    ("for x in xs:\n    total += x\n{}print(total)", "    ", ""),
]


@pytest.mark.parametrize(("text", "one", "other"), LITERALS)
def test_code_is_compared_to_the_letter(judge, text, one, other):
    verdict = judge.verdict(text.format(one), text.format(other))
    assert not verdict.is_duplicate and verdict.words_a and verdict.words_b


@pytest.mark.parametrize(
    "other",
    [
        "WHY DOES LS -L /VAR/LOG FAIL IN MAIN()?",
        "Hi, why does ls -l /var/log fial in main()",
        "Why does ls -l /var/log fail in main ( ) ?",
        "Why does ls -l /var/log fail in mian()?",
    ],
)
def test_a_copy_with_code_is_still_a_copy(judge, other):
    assert judge.verdict("Why does ls -l /var/log fail in main()?", other).is_duplicate


def test_a_reworded_word_does_not_lift_a_veto(judge):
    item, reworded = (
        "How do I run git branch -d on my feature?",
        "How can I run git branch {} on my feature?",
    )
    assert judge.verdict(item, reworded.format("-d")).is_duplicate
    verdict = judge.verdict(item, reworded.format("-D"))
    assert (verdict.reason, verdict.confidence, verdict.words_b) == ("code", 0, ["-D"])
    rows = [item.replace("-d", "-D"), reworded.format("-D"), reworded.format("-d"), f'Try "{item}"']
    assert stslib.decontaminate(rows, [item]).removed.index.tolist() == [2, 3]


def test_another_width_of_indent_is_a_copy(judge):
    code = "def f(a):\n{0}if a:\n{0}{0}log(a)\n{0}return 1"
    assert judge.verdict(code.format("  "), code.format("\t")).is_duplicate


@pytest.mark.parametrize("model", ["default", "multi"])
@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("Wie kann ich mich für den Newsletter {}?", "anmelden", "abmelden"),
        ("Ich habe {} Rechnung erhalten.", "eine", "keine"),
        ("La factura es de {} euros.", "sesenta", "setenta"),
        ("Как {} уведомления в приложении?", "включить", "выключить"),
        ("明日は会社に行き{}。", "ます", "ません"),
    ],
)
def test_a_small_difference_in_another_language(model, text, one, other):
    rows = [text.format(one), text.format(other), text.format(one).upper() + " "]
    assert stslib.dedupe(rows, model=model).removed.index.tolist() == [2]


@pytest.mark.parametrize(
    ("text", "negation"),
    [
        ("O pedido {} chegou a tempo.", "não"),
        ("El pedido {} ha llegado a tiempo.", "no"),
        ("Я {} получил посылку вчера.", "не"),
        ("저는 오늘 학교에 {} 갑니다.", "안"),
    ],
)
def test_a_negated_item_is_no_duplicate_and_no_leak(text, negation):
    item, negated = " ".join(text.format("").split()), text.format(negation)
    assert Judge.of(scorer_of(stslib.load("multi"))).verdict(item, negated).reason == "polarity"
    assert stslib.decontaminate([negated, item], [item], model="multi").removed.index.tolist() == [
        1
    ]


@pytest.mark.parametrize(("a", "b"), [("@ann Thank you!", "@ann"), ("Bom dia! (:", "Hello! (:")])
def test_a_courtesy_that_is_all_that_a_text_says(judge, a, b):
    assert judge.verdict(a, b).reason != "copy"


def test_what_is_left_of_a_shared_passage_decides(judge):
    assert judge.verdict(BEES + "Hi.", BEES + "Thanks!").is_duplicate
    assert judge.verdict(
        BEES + "Where do bees sleep?", BEES + "Where do the bees sleep?"
    ).is_duplicate
    assert judge.verdict(BRIDGE, BRIDGE_AGAIN).is_duplicate
    assert not judge.verdict(BEES + BRIDGE, BEES + BEES[::-1]).is_duplicate


def test_compare_and_explain_say_why(sts, default):
    pair = "Delete the oldest file in the folder.", "Delete the newest file in the folder."
    assert "different (words without a counterpart: oldest / newest)" in sts("compare", *pair).out
    verdict = sts("compare", *pair, "--json").json["verdict"]
    assert (verdict["is_duplicate"], verdict["words_b"]) == (False, ["newest"])
    assert default.explain(*pair).verdict.words_a == ["oldest"]


def test_a_verdict_hangs_on_its_pair_alone(judge):
    a, b = (
        as_texts(side) for side in written_pairs()[::10][["sentence1", "sentence2"]].T.to_numpy()
    )
    together = judge.duplicates(a, b).confidences
    assert ((together > 0) & (together < 1)).sum() > 30
    np.testing.assert_allclose(judge.duplicates(b, a, True).confidences, together, atol=2e-3)
    alone = [judge.duplicates(a[n : n + 1], b[n : n + 1]).confidences[0] for n in range(40)]
    np.testing.assert_allclose(alone, together[:40], atol=2e-3)


def test_other_languages():
    rows = [
        "Wie kann ich das Passwort für mein Konto ändern?",
        "Hallo! Wie kann ich das Passwort für mein Konto ändern? Danke.",
        "Wie kann ich die Adresse für mein Konto ändern?",
        "请把这三个文件发给销售部的经理。",
        "请把这三个文件发给销售部的经理",
        "请不要把这三个文件发给销售部的经理。",
    ]
    assert stslib.dedupe(rows, model="multi").removed.index.tolist() == [1, 4]


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for n, y in enumerate(b):
            row.append(above[n] + 1 if x == y else max(above[n + 1], row[n]))
    return row[-1]


def test_letters_apart_against_the_plain_version():
    def letters(text):
        return Counter(byte for byte in text.encode().lower() if byte > 127 or chr(byte).isalnum())

    a, b = random_pairs(200, longest=3)
    a, b = [*a, "", "Жук, ok"], [*b, "?", "жук OK"]
    both = zip(map(letters, a), map(letters, b), strict=True)
    expected = [((one - other) + (other - one)).total() for one, other in both]
    assert diff.letters_apart(as_texts(a)[1:], as_texts(b)[1:]).tolist() == expected[1:]


def test_partners_are_a_longest_common_subsequence():
    draw = random.Random(0)
    rows = [draw.choices(range(draw.randint(1, 6)), k=draw.randint(0, 12)) for _ in range(1000)]
    keys = ragged(rows, np.uint64)
    partners = diff.partners_of(keys)
    for pair in range(500):
        own = np.arange(*keys.offsets[pair : pair + 2])
        own = own[partners[own] >= 0]
        assert len(own) == longest_common(rows[pair], rows[pair + 500])
        assert (np.diff(partners[own]) > 0).all() and (
            keys.owners[partners[own]] == pair + 500
        ).all()
        assert (keys.values[own] == keys.values[partners[own]]).all()
        assert (partners[partners[own]] == own).all()


def plain_slip(a, b):
    shorter, longer = sorted((a, b), key=len)
    cuts = [n for n in range(len(longer)) if longer[:n] + longer[n + 1 :] == shorter]
    if cuts:
        by_place = typos.AFFIX if cuts[0] in (0, len(shorter)) else typos.OTHER_LETTER
        return typos.MISPLACED_LETTER if len(cuts) > 1 else by_place
    places = [n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y]
    if len(a) != len(b) or len(places) not in (1, 2):
        return typos.NO_SLIP
    if len(places) == 1:
        is_variant = places == [len(a) - 1] or {a[places[0]], b[places[0]]} <= set("aeiou")
        return typos.VARIANT if is_variant else typos.OTHER_LETTER
    one, two = places
    return typos.MISPLACED_LETTER * (two == one + 1 and (a[one], a[two]) == (b[two], b[one]))


@pytest.fixture(scope="module")
def edits(judge):
    """Of texts in which no two words join into a third."""
    draw = random.Random(0)
    words = "house huose hose horse houses big large small not the zorblat zorblet zorbla 3 4 + decode encode".split()
    a, b = ([" ".join(draw.choices(words, k=draw.randint(0, 7))) for _ in range(300)] for _ in "ab")
    return Alignment(judge.vocabulary, Remainders.whole(as_texts(a), as_texts(b)))


def test_gaps_against_the_plain_version(edits):
    words, (offsets, forms), partners = edits.words, edits.sentences, edits.partners
    spelt = decoded(words.letters)

    def misspells(wrong, right):
        """None of these texts has a capital, or a long word."""
        slip, listing = plain_slip(spelt[wrong], spelt[right]), words.listing[right]
        if words.listing[wrong] not in (UNLISTED, NAME if listing == LISTED else UNLISTED):
            return False
        if len(spelt[right]) < 4 or listing != LISTED:
            return slip == typos.MISPLACED_LETTER and (listing == LISTED or len(spelt[right]) > 3)
        return slip > typos.AFFIX or (slip == typos.AFFIX and len(spelt[right]) > len(spelt[wrong]))

    def is_typo(a, b):
        both = [forms[a], forms[b]]
        return max(words.kinds[both]) <= NEGATION and (misspells(*both) or misspells(*both[::-1]))

    expected, forgiven = [], 0
    for a, b in zip(range(300), range(300, 600), strict=True):
        matched = [(n, partners[n]) for n in range(offsets[a], offsets[a + 1]) if partners[n] >= 0]
        posts = [(offsets[a] - 1, offsets[b] - 1), *matched, (offsets[a + 1], offsets[b + 1])]
        for (x, y), (x_end, y_end) in itertools.pairwise(posts):
            x, y = x + 1, y + 1
            while x < x_end and y < y_end and is_typo(x, y):
                x, y, forgiven = x + 1, y + 1, forgiven + 1
            while x < x_end and y < y_end and is_typo(x_end - 1, y_end - 1):
                x_end, y_end = x_end - 1, y_end - 1
            expected += [[x, x_end, y, y_end]] * bool(x < x_end or y < y_end)
    found = typos.gaps_between(edits.sentences, partners, words, np.ones(300, bool))
    assert forgiven and found.tolist() == expected


def test_traded_places_against_the_plain_version(judge):
    draw, names = random.Random(0), "Leeds York Paris Rome".split()
    routes = [[draw.sample(names, 2) for _ in range(200)] for _ in "ab"]
    a, b = (as_texts([f"a slow train from {x} to {y}" for x, y in side]) for side in routes)
    edits = Alignment(judge.vocabulary, Remainders.whole(a, b))
    found = edits.in_pair(vetoes_in(edits)[:, list(VETOES).index("order")]) > 0
    expected = [one == other[::-1] for one, other in zip(*routes, strict=True)]
    assert any(expected) and found.tolist() == expected


def test_relations_against_the_plain_version(edits):
    words, (offsets, forms) = edits.words, edits.sentences
    spelt, units = decoded(words.letters), words.vectors * words.scales[:, None]

    def meet(one, own, other, theirs):
        mine, others = words.senses[one, slice(*own)], words.senses[other, slice(*theirs)]
        ranks = [i + j for i, x in enumerate(mine) for j, y in enumerate(others) if x and x == y]
        return 1 / (1 + 0.2 * min(ranks)) if ranks else 0

    def common(a, b, fewest):
        count = len(
            list(itertools.takewhile(lambda both: both[0] == both[1], zip(a, b, strict=False)))
        )
        return count / max(len(a), len(b)) if count >= fewest else 0

    def related(one, other):
        if words.keys[one] == words.keys[other]:
            return [1] + [0] * 7
        a, b = spelt[one], spelt[other]
        senses = (SENSES, SENSES), (OPPOSITES, SENSES), (PARENTS, PARENTS)
        slip = plain_slip(a, b) / typos.MISPLACED_LETTER
        spelling = slip, common(a, b, 3), common(a[::-1], b[::-1], 4)
        return [
            0,
            units[one] @ units[other],
            *(meet(one, x, other, y) for x, y in senses),
            *spelling,
        ]

    given = edits.places, edits.gaps, edits.opposite_rows
    found, _, moves = relations.relations_of(edits.sentences, words, *given)
    expected, left = np.zeros_like(found), set(edits.places)
    for n, (place, (*_, start, stop), row) in enumerate(zip(*given, strict=True)):
        for other in range(offsets[row], offsets[row + 1]):
            where = relations.EDITED_ELSEWHERE if other in left else relations.LINED_UP
            where = relations.IN_GAP if start <= other < stop else where
            expected[n, where] = np.maximum(expected[n, where], related(forms[place], forms[other]))
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert expected.max(axis=(0, 1)).all()
    moved = moves >= 0
    assert moved.any() and (forms[moves[moved]] == forms[edits.places[moved]]).all()


def test_an_edit_at_the_end_of_one_pair_is_not_the_next_pairs(judge):
    a = as_texts(
        ["The boat sank to the bottom.", "whisper mode activate", "Dogs bark at the postman."]
    )
    b = as_texts(
        ["The ship sank to the bottom of the sea.", "enable whisper mode", "Bark at the postman."]
    )
    for order in map(list, itertools.permutations(range(3))):
        alone = [judge.duplicates(a.take([n]), b.take([n])).confidences[0] for n in order]
        together = judge.duplicates(a.take(order), b.take(order)).confidences
        np.testing.assert_allclose(together, alone, atol=2e-3)

"""Each stage of the search by itself, and its kernels beside plain versions."""

import logging
import random

import numpy as np
import pyarrow as pa
import pytest

from stslib.engines.local.engine import LocalEngine
from stslib.model import scorer_of
from stslib.pipeline.workspace import Checkpoints
from stslib.search import codebook, codes, hamming
from stslib.search.candidates import candidates
from stslib.search.cells import placed_in_cells
from stslib.search.criteria import SURVIVORS, Criteria, Cuts
from stslib.search.join import postings
from stslib.search.judging import RowJudge
from stslib.search.routing import asking
from stslib.search.rows import COMPARED, COPIES_ONLY, UNUSABLE
from stslib.search.texts import Texts, distinct_texts
from stslib.search.verdicts import verdicts_on
from stslib.text import trigrams
from stslib.text.arrays import ragged
from stslib.text.pairs import as_texts
from tests.search.test_search import texts
from tests.tasks.test_records import ONE, OTHER, TWIN


@pytest.fixture
def work(tmp_path):
    with LocalEngine(1) as engine, engine.database() as database:
        yield Checkpoints(engine, database, str(tmp_path), None)


@pytest.fixture
def criteria(default):
    return Criteria.of(scorer_of(default), Cuts())


def distinct(work, rows, uses=None, scopes=None):
    columns = {
        "sts_number": range(len(rows)),
        "text": rows,
        "sts_use": uses or [COMPARED] * len(rows),
    }
    view = work.database.load(pa.table(columns | {"sts_scope": scopes or [""] * len(rows)}))
    return distinct_texts(work.database, Texts.of(view, ["text"]))


def test_distinct_texts(work):
    uses = [COMPARED] * 3 + [UNUSABLE, COPIES_ONLY, COPIES_ONLY]
    found = distinct(work, [ONE, ONE, ONE, ONE, OTHER, OTHER], uses, list("aabaaa"))
    assert sorted(work.database.rows(f"SELECT * FROM {found.copies}")) == [(1, 0), (5, 4)]
    assert sorted(work.database.rows(f"SELECT number FROM {found.compared()}")) == [(0,), (2,)]
    assert found.size == (2, 2 * len(ONE))


def test_cells_and_candidates(work, criteria, monkeypatch):
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    monkeypatch.setattr(codebook, "SHARD", 100)
    own = distinct(work, [ONE, TWIN, OTHER, *texts(300)])
    learned = codebook.trained_codebook(work, criteria, own)
    cells = placed_in_cells(work, "cells", criteria, learned, own)
    placed = work.database.rows(f"SELECT cell, shard, probes, shards FROM {cells}")
    assert len(placed) == own.size.texts and len({shard for _, shard, *_ in placed}) > 1
    for cell, shard, packed, shards in placed:
        probes = np.frombuffer(packed, "<u2")
        assert (cell, shard) == (probes[0], learned.shards[cell])
        assert np.frombuffer(shards, "<u2").tolist() == learned.shards[probes].tolist()
    pairs = work.database.rows(f"SELECT * FROM {candidates(work, criteria, 5, [asking(cells)])}")
    assert [pair for pair in pairs if min(pair) < 3] == [(1, 0)]
    assert len(pairs) == len(set(pairs)) <= 5 * len(placed)


def test_verdicts(work, criteria, default):
    own = distinct(work, [ONE, TWIN, OTHER])
    pairs = work.database.load(pa.table({"later": [1, 2], "earlier": [0, 0]})).named
    learned = codebook.trained_codebook(work, criteria, own)
    found = verdicts_on(
        work, RowJudge(criteria, SURVIVORS), learned, pairs, (own.rows, own.rows), own.size
    )
    ((later, earlier, score, confidence, *_),) = work.database.rows(f"SELECT * FROM {found}")
    assert (later, earlier) == (1, 0) and confidence >= criteria.min_confidence
    assert score == pytest.approx(default.score([ONE], [TWIN])[0], abs=1e-4)


def test_verbose_names_each_statement(sts, tmp_path):
    (path := tmp_path / "in.txt").write_text("\n".join([ONE, TWIN, OTHER, ONE]))
    logged = sts("dedupe", path, "--verbose").err
    logging.getLogger("stslib").setLevel(logging.INFO)
    for line in (
        "digests: 4",
        "cells: 3",
        "candidates: 3",
        "verdicts: 1",
        "removed rows: 2",
    ):
        assert f"\n{line} rows in " in logged


def test_trigrams_and_their_sums_against_plain_versions():
    draw = random.Random(0)
    rows = [
        " ".join(
            "".join(draw.choices("ab7é", k=draw.randint(1, 4))) for _ in range(draw.randint(1, 5))
        )
        for _ in range(200)
    ]
    rows = [row.replace("é", "ж") for row in rows]

    def plain(text):
        padded = f" {text} ".encode()
        runs = (int.from_bytes(padded[n : n + 3]) for n in range(len(padded) - 2))
        found = {run * 0x9E3779B1 % 2**32 >> 16 for run in runs}
        for word in (word for word in text.split() if "7" in word):
            total = 0
            for byte in word.encode():
                total = (total + byte) * 0x9E3779B1 % 2**32
            found.add(trigrams.TRIGRAMS + (total >> 16))
        return sorted(found)

    found, weights = trigrams.trigrams_of(as_texts(rows)), trigrams.rarities_in(as_texts(rows))
    assert [sorted(each) for each in np.split(found.values, found.offsets[1:-1])] == list(
        map(plain, rows)
    )
    directions = codes._directions()
    signs = 2.0 * np.unpackbits(directions.view(np.uint8), axis=1, bitorder="little") - 1
    own, turns = np.split(signs, 2)
    sums = [
        sum(weights[b] * own[b % len(own)] * turns[b // len(own)] for b in plain(row))
        for row in rows
    ]
    np.testing.assert_allclose(codes._sums(found, weights, directions), sums, atol=1e-3)


def distances(one, other):
    return np.unpackbits((one[:, None] ^ other).view(np.uint8), axis=2).sum(axis=2)


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_codes_against_plain_versions(seed):
    draw, count = np.random.default_rng(seed), 400
    bits = draw.random((count, 512)) < draw.uniform(0.05, 0.3, (count, 1))
    found = np.packbits(bits, axis=1).view(np.uint64)
    apart = distances(found, found)

    nearest = hamming.nearest_centres(found[50:], found[:50], 4, 10)
    expected = np.sort(apart[50:, :50])[:, :4]
    assert (
        nearest.distances == np.where(expected <= expected[:, :1] + 10, expected, hamming.FAR)
    ).all()

    groups, families, cells = (draw.integers(0, n, count) for n in (2, 30, 4))
    reaches, sizes = (draw.integers(*span, count).astype(np.int32) for span in ((40, 70), (30, 50)))
    rows = hamming.CodedRows(found, np.arange(count), groups, families, reaches, sizes)
    probes = [draw.permutation(5)[:2].tolist() for _ in range(count)]
    nearest = hamming.InvertedLists.of(rows, cells, 5).nearest(
        rows, ragged(probes, np.int32), hamming.Limits(3, 60)
    )
    usual = (reaches + np.maximum(60, reaches + reaches // 3))[:, None]
    is_near = (apart < usual) & (
        distances(found[:, :4].copy(), found[:, :4].copy()) <= np.maximum.outer(reaches, reaches)
    )
    is_slip = (abs(sizes[:, None] - sizes) <= 1) & (
        apart < np.where(sizes[:, None] <= 40, 185, usual)
    )
    may_meet = (groups[:, None] == groups) & (families[:, None] != families)
    may_meet &= np.array([np.isin(cells, own) for own in probes])
    expected = np.sort(np.where(may_meet & (is_near | is_slip), apart, hamming.FAR))[:, :3]
    assert (nearest.distances == expected).all() and 0.1 < (expected < hamming.FAR).mean() < 0.95
    assert (np.take_along_axis(apart, nearest.numbers, 1) == expected)[expected < hamming.FAR].all()


@pytest.mark.parametrize("seed", range(5))
def test_postings_agree_with_a_plain_search(seed):
    draw = np.random.default_rng(seed)
    weights, chances = draw.uniform(1, 5, 400).astype("f4"), 1 / np.arange(1, 401) ** 1.5
    texts = [
        set(draw.choice(400, draw.integers(25), p=chances / chances.sum())) for _ in range(900)
    ]
    groups, rows = draw.integers(2, size=900), ragged(map(sorted, texts))
    holders = [[n for n, text in enumerate(texts) if trigram in text] for trigram in range(400)]
    found = postings.Postings.of(rows, weights, groups).nearest(rows, groups, 4)
    for row in range(60):
        for most in postings.STAGES:
            read = {trigram for trigram in texts[row] if len(holders[trigram]) <= most}
            if sum(len(holders[trigram]) for trigram in read) >= postings.ENOUGH:
                break
        likenesses = {
            n: sum(weights[list(read & text)] ** 2) / np.linalg.norm(weights[list(text)])
            for n, text in enumerate(texts)
            if read & text and groups[n] == groups[row]
        }
        own = [likenesses[n] for n in found[row] if n >= 0]
        assert own == pytest.approx(sorted(likenesses.values())[:-5:-1], rel=1e-4)


@pytest.mark.parametrize("count, wanted, margin", [(5, 8, 512), (4_500, 16, 32), (8_192, 1, 0)])
def test_the_nearest_centres_of_many_blocks(count, wanted, margin):
    draw = np.random.default_rng(count)
    found, centres = (draw.integers(1 << 63, size=(n, 8), dtype=np.uint64) for n in (10, count))
    apart = distances(found, centres)
    nearest = hamming.nearest_centres(found, centres, wanted, margin)
    for row, (numbers, near) in enumerate(zip(*nearest, strict=True)):
        order = np.argsort(apart[row], kind="stable")[:wanted]
        expected = order[apart[row, order] <= apart[row].min() + margin]
        assert numbers[near < hamming.FAR].tolist() == expected.tolist()


def test_shards_are_of_one_size_though_a_third_of_the_cells_lie_together():
    draw = np.random.default_rng(0)
    bits = draw.random((600, 512)) < np.repeat([0.03, 0.5, 0.5], 200)[:, None]
    sizes = draw.integers(1, 50, 600)
    shards = codebook.shards_of(np.packbits(bits, axis=1).view(np.uint64), sizes, 7)
    np.testing.assert_allclose(np.bincount(shards, sizes), sizes.sum() / 7, rtol=0.05)
    assert len(set(shards[:200])) <= 4

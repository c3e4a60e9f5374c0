"""The bundles in which codes travel to shards, beside a plain account of who goes where."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from stslib.search.hamming import NONE
from stslib.search.routing import IN_A_BUNDLE, ROUTE, Visits, coded

SHARDS = 3


def sent(number, draw):
    """A text that asks, answers or does both. Each cell is in the shard of its remainder."""
    cells = draw.sample(range(40), draw.randint(1, 9))
    asks, answers = draw.choice([(True, True), (True, False), (False, True)])
    probes = np.array(cells, "<i2")
    return {
        "number": number,
        "code": draw.randbytes(64),
        **{name: draw.randrange(99) for name in ("grouped", "family", "reach", "size")},
        "cell": cells[0] if answers else NONE,
        "shard": cells[0] % SHARDS,
        "probes": probes.tobytes() if asks else None,
        "shards": (probes % SHARDS).tobytes() if asks else None,
    }


def listed(rows):
    return [(code.tobytes(), *rest) for code, *rest in zip(*rows, strict=True)]


def described(text):
    return tuple(text[name] for name in ("code", "number", "grouped", "family", "reach", "size"))


@pytest.mark.parametrize("count", [1, 2, 300])
def test_each_shard_gets_its_own_texts_and_those_that_search_its_cells(count):
    draw = random.Random(count)
    texts = [sent(number, draw) for number in range(count)]
    bundles = pa.Table.from_batches(ROUTE.applied([pa.RecordBatch.from_pylist(texts, ROUTE.given)]))
    assert (
        max(len(Visits.of(bundles[n : n + 1]).records) for n in range(len(bundles))) <= IN_A_BUNDLE
    )
    for shard in range(SHARDS):
        visits = Visits.of(bundles.filter(pc.field("shard") == shard))
        own = [text for text in texts if text["cell"] != NONE and text["shard"] == shard]
        homes = visits.at_home()
        assert sorted(zip(listed(coded(homes)), homes["cell"], strict=True)) == sorted(
            (described(text), text["cell"]) for text in own
        )
        probed = {
            described(text): [
                c for c in np.frombuffer(text["probes"], "<i2") if c % SHARDS == shard
            ]
            for text in texts
            if text["probes"]
        }
        askers, probes = visits.asking()
        found = [(each, probes.row(n).tolist()) for n, each in enumerate(listed(askers))]
        assert found == [(text, cells) for text, cells in probed.items() if cells]

"""A deduplicated table that takes in new files, and its index."""

import json
import shutil
import signal
import sys

import pandas as pd
import pytest
from deltalake import DeltaTable

import stslib
from stslib import _files
from stslib.search import codebook
from tests.outputs import rows_of
from tests.search.test_search import texts
from tests.search.test_templates import PROMPT, QUESTIONS
from tests.servers import started
from tests.stories import BEES, BRIDGE, BRIDGE_AGAIN
from tests.tables.test_outputs import KILLED

DAYS = [
    [
        "How do I reset my password?",
        "Two dogs are playing in the snow.",
        "How do I reset my password?",
    ],
    [
        "Where is my parcel?",
        "How can I reset my password?",
        "Two dogs are playing in the snow.",
        "",
    ],
    ["Where is my parcel, please?", "Bread needs time to rise.", "How can I reset my password?"],
]


class Corpus:
    def __init__(self, folder, run, place=None):
        self.folder, self.run, self.days = folder / "days", run, 0
        self.kept, self.removed = (f"{place or folder}/{name}" for name in ("kept", "removed"))
        self.command = "dedupe", self.folder, "-o", self.kept, "--removed", self.removed
        self.folder.mkdir()

    def arrive(self, rows):
        self.days += 1
        rows = [row if isinstance(row, dict) else {"shard": self.days, "text": row} for row in rows]
        (self.folder / f"{self.days:02}.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def add(self, rows, *options):
        self.arrive(rows)
        return self.run(*self.command, "--json", *options)

    @property
    def index(self):
        (record,) = (c for c in _files.children(f"{self.kept}/_stslib") if c.extension == "json")
        return json.loads(_files.read_bytes(f"{self.kept}/_stslib/{record.base_name}"))["index"]

    def check_all_three_days(self):
        assert [row["text"] for row in rows_of(self.kept)] == [
            *DAYS[0][:2],
            DAYS[1][0],
            "",
            DAYS[2][1],
        ]
        assert [
            (r["shard"], r["sts_row"], r["sts_match_source"][-7], r["sts_match_row"])
            for r in rows_of(self.removed)
        ] == [(1, 2, "1", 0), (2, 1, "1", 0), (2, 2, "1", 1), (3, 0, "2", 0), (3, 2, "1", 0)]


def test_each_day_adds_only_its_new_rows(on, tmp_path):
    corpus = Corpus(tmp_path, on)
    results = [corpus.add(day).json for day in DAYS[:2]]
    assert [(r["rows"], r["kept"], r["copies"]) for r in results] == [(3, 2, 1), (4, 2, 1)]
    (corpus.folder / "01.jsonl").unlink()  # archived
    assert "Making the index" not in corpus.add(DAYS[2]).err
    assert "Nothing to do" in on(*corpus.command).err
    corpus.check_all_three_days()
    assert list(rows_of(corpus.kept)[0]) == [
        "shard",
        "text",
        "sts_source",
        "sts_position",
        "sts_raw",
        "sts_row",
    ]
    assert {child.name for child in (tmp_path / "kept/_stslib/index").iterdir()} == set(
        corpus.index["files"]
    )


@pytest.mark.slow
def test_on_s3(sts, tmp_path, bucket):
    corpus = Corpus(tmp_path, sts, bucket)
    assert all("Making the index" not in corpus.add(day).err for day in DAYS)
    corpus.check_all_three_days()


@pytest.mark.slow
def test_a_kill_between_the_commits_and_then_another_file(sts, tmp_path):
    corpus = Corpus(tmp_path, sts)
    corpus.add(DAYS[0])
    corpus.arrive(DAYS[1])
    with started(sys.executable, "-c", KILLED, *corpus.command) as run:
        assert run.wait(300) == -signal.SIGKILL
    assert (len(rows_of(corpus.kept)), len(rows_of(corpus.removed))) == (2, 3)
    assert corpus.add(DAYS[2]).status == 0
    corpus.check_all_three_days()


def test_refusals(sts, tmp_path):
    corpus = Corpus(tmp_path, sts)
    corpus.add(DAYS[0])
    assert "--min-score was not set, and is now 4.5" in corpus.add(DAYS[1], "--min-score", 4.5).err
    assert "the model was en-2" in sts(*corpus.command, "--model", "en-1").err
    assert "written by `sts dedupe`" in sts("score", "examples/pairs.tsv", "-o", corpus.kept).err
    assert "cannot be continued" in sts("dedupe", corpus.folder, "-o", corpus.removed).err
    (tmp_path / "gone.csv").touch()
    assert "only a table can grow" in sts(*corpus.command[:-1], tmp_path / "gone.csv").err
    assert "has no column extra" in corpus.add([{"text": "A new key.", "extra": 1}]).err
    (corpus.folder / "03.jsonl").unlink()
    (corpus.folder / "01.jsonl").write_text('{"shard": 1, "text": "Something else."}')
    assert "01.jsonl has changed" in sts(*corpus.command).err
    assert len(rows_of(corpus.kept)) == 2
    assert (
        sts(*corpus.command, "--overwrite", "--json").json["kept"] == len(rows_of(corpus.kept)) == 5
    )


def test_the_index_is_made_again_from_the_table(on, tmp_path):
    def chats(*said):
        return [
            {
                "messages": [
                    {"role": "system", "content": "Be kind."},
                    {"role": "user", "content": s},
                ]
            }
            for s in said
        ]

    corpus = Corpus(tmp_path, on)
    corpus.add(chats(*DAYS[0]))
    shutil.rmtree(tmp_path / "kept/_stslib/index")
    ran = corpus.add(chats(*DAYS[1][:3]))
    assert "Making the index" in ran.err and ran.json["removed"] == 2
    DeltaTable(corpus.kept).delete("sts_row = 1")  # the dogs
    assert corpus.add(chats(DAYS[0][1], DAYS[2][0])).json["removed"] == 2
    assert sum("dogs" in row["messages"] for row in rows_of(corpus.kept)) == 1  # their copy is back


@pytest.mark.slow
def test_days_agree_with_one_run_as_the_cells_are_made_again(on, tmp_path, monkeypatch):
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    monkeypatch.setattr(codebook, "SHARD", 400)
    made, corpus, sizes = texts(1500), Corpus(tmp_path, on), []
    for low, high in ((0, 80), (80, 500), (500, 600), (600, 1500)):
        assert corpus.add(made[low:high]).status == 0
        sizes.append(corpus.index["made_for"])
    assert sizes[0] < sizes[1] == sizes[2] < sizes[3]
    daily, whole = {r["text"] for r in rows_of(corpus.kept)}, set(stslib.dedupe(made).kept["text"])
    assert len(daily ^ whole) <= 0.05 * (len(made) - len(whole))


def test_a_new_topic_gets_cells_of_its_own(sts, tmp_path, monkeypatch):
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    corpus = Corpus(tmp_path, sts)
    corpus.add(texts(1000))
    before = corpus.index["made_for"]
    corpus.add([f"The honey bees of hive {n} make wax and gather nectar." for n in range(500)])
    assert corpus.index["made_for"] > before
    parts = (
        f"{corpus.kept}/_stslib/index/{name}"
        for name in corpus.index["files"]
        if name.endswith("parquet")
    )
    assert pd.concat(map(pd.read_parquet, parts))["cell"].value_counts().max() < 200


def test_templates_and_prompts_across_days(sts, tmp_path, monkeypatch):
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    corpus, numbers = Corpus(tmp_path, sts), range(100_003, 999_999, 2_999)
    corpus.add([f"Your order {n} has been shipped and will arrive soon." for n in numbers])
    again = [f"Your order {n} has shipped and should arrive shortly." for n in numbers[::6]]
    assert corpus.add([*again, *(PROMPT + q for q in QUESTIONS[:3])]).json["removed"] == len(again)
    assert corpus.add([PROMPT + "Why do cats purr?", PROMPT + QUESTIONS[3]]).json["removed"] == 1


def test_one_new_document_is_a_document(sts, tmp_path):
    corpus = Corpus(tmp_path, sts)
    for name, text in {"a": BRIDGE, "b": BEES}.items():
        (corpus.folder / f"{name}.md").write_text(text)
    assert sts(*corpus.command).status == 0
    (corpus.folder / "c.md").write_text(BRIDGE_AGAIN)
    result = sts(*corpus.command, "--json").json
    assert (result["rows"], result["removed"]) == (1, 1)


@pytest.mark.parametrize("first", [[], [""]])
def test_an_empty_first_day(sts, tmp_path, first):
    corpus = Corpus(tmp_path, sts)
    corpus.add(first)
    corpus.add(DAYS[0])
    assert corpus.add([]).json["rows"] == 0
    assert corpus.add(DAYS[1]).json["removed"] == 2


def test_a_trial_does_not_grow_and_no_file_is_replaced(sts, tmp_path):
    corpus = Corpus(tmp_path, sts)
    corpus.add([])
    corpus.arrive(DAYS[0])
    (mine := tmp_path / "mine.csv").write_text("precious")
    assert sts(*corpus.command[:-1], mine).status == 2 and mine.read_text() == "precious"
    assert sts(*corpus.command, "--limit", 2, "--overwrite").status == 0
    corpus.arrive(DAYS[2])
    assert "exists" in sts(*corpus.command, "--limit", 2).err
    assert "--limit was 2" in sts(*corpus.command).err

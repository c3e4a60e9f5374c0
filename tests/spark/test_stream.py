"""`dedupe_into`, under a real streaming query."""

import pytest

import stslib.spark
from stslib.engines.spark import workers
from stslib.search.criteria import Criteria
from tests.nights import TEXTS, all_rows
from tests.tasks.test_records import write_lines

pytestmark = pytest.mark.slow


def test_each_batch_is_added_once(spark, tmp_path):
    (tmp_path / "days").mkdir()
    kept, gone, batches = tmp_path / "kept", tmp_path / "gone", []
    add = stslib.spark.dedupe_into(kept, text="text", id="id", removed=gone)

    def twice(batch, number):
        """As Spark does when it is killed before it has noted that a batch is done."""
        add(batch, number)
        add(batch, number)
        batches.append(number)

    for day, numbers in enumerate(([1, 0, 4], [5, 8])):
        write_lines(tmp_path / f"days/{day}.json", [{"id": n, "text": TEXTS[n]} for n in numbers])
        stream = spark.readStream.json(str(tmp_path / "days"), "id long, text string")
        writer = stream.writeStream.foreachBatch(twice).trigger(availableNow=True)
        writer.start(checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination()
    assert batches == [0, 1] and [row["id"] for row in all_rows(kept)] == [0, 4, 8]
    assert [(row["id"], row["sts_match"]) for row in all_rows(gone)] == [
        (1, TEXTS[0]),
        (5, TEXTS[4]),
    ]
    with pytest.raises(stslib.StsError, match="Give dedupe_into a name"):
        add(spark.createDataFrame([(9, TEXTS[9])], "id long, text string"), 0)


def run_stream(spark, folder, add, checkpoint, changed=lambda rows: rows):
    stream = changed(spark.readStream.json(str(folder), "id long, text string"))
    writer = stream.writeStream.foreachBatch(add).trigger(availableNow=True)
    writer.start(checkpointLocation=str(checkpoint)).awaitTermination()


def test_a_named_stream_with_a_new_checkpoint_and_a_repeated_id(spark, tmp_path):
    add = stslib.spark.dedupe_into(tmp_path / "kept", text="text", id="id", name="tickets")
    for day in range(2):
        (folder := tmp_path / f"day{day}").mkdir()
        write_lines(folder / "1.json", [{"id": day, "text": TEXTS[8 * day + n]} for n in (0, 4)])
        run_stream(spark, folder, add, tmp_path / f"checkpoint{day}")
    assert [row["id"] for row in all_rows(tmp_path / "kept")] == [0, 0, 1, 1]


def test_without_a_query_a_batch_is_known_by_its_rows(spark, tmp_path):
    add = stslib.spark.dedupe_into(
        tmp_path / "kept", text="text", removed=tmp_path / "gone", name="by hand"
    )
    for n in (0, 0, 4):
        add(spark.createDataFrame([(n, TEXTS[n])], "id long, text string"), 0)
    assert [row["id"] for row in all_rows(tmp_path / "kept")] == [0, 4]
    assert not all_rows(tmp_path / "gone")


def test_a_stateful_query_replays_a_batch_and_shares_one_broadcast(spark, tmp_path, monkeypatch):
    sent, send = [], workers.SparkBroadcast._send
    monkeypatch.setattr(
        workers.SparkBroadcast,
        "_send",
        lambda s, on, value: sent.append(value) or send(s, on, value),
    )
    (folder := tmp_path / "days").mkdir()
    add = stslib.spark.dedupe_into(tmp_path / "kept", text="text", min_confidence=0.91)
    for day in range(2):
        write_lines(folder / f"{day}.json", [{"id": day, "text": TEXTS[4 * day]}])
        for commit in tmp_path.glob("checkpoint/commits/*0*"):  # as if it had been killed there
            commit.unlink()
        run_stream(spark, folder, add, tmp_path / "checkpoint", lambda r: r.dropDuplicates(["id"]))
    assert [row["id"] for row in all_rows(tmp_path / "kept")] == [0, 1]
    assert sum(isinstance(value, Criteria) for value in sent) == 1

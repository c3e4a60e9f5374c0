"""`dedupe_into`, under a real streaming query."""

import pytest

import stslib.spark
from tests.curate.test_records import write_lines
from tests.nights import TEXTS, all_rows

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

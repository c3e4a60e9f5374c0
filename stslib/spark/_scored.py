"""A scored table, as `filter` and `report` see it."""

from functools import cached_property

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.columns import NUMBER, sentence_columns
from stslib.spark._table import SparkSource, Table, read_table
from stslib.spark._workers import column


class Scored:
    def __init__(self, name: str, spark: SparkSource) -> None:
        table = Table(name, spark)
        if not table.exists:
            raise StsError(f"{name} is not a Delta table. Make one first: sts score INPUT -o TABLE")
        self.name = name
        self.location = table.location
        self.spark = spark
        self.record = table.record or {}

    @cached_property
    def frame(self) -> DataFrame:
        frame = read_table(self.spark(), self.name)
        if "sts_score" not in frame.columns:
            raise StsError(
                f"{self.name} has no sts_score column. Score it first: "
                f"sts score {self.name} -o TABLE"
            )
        return frame

    @cached_property
    def sentence_names(self) -> tuple[str, str]:
        """As the table's record says; or detected, for a table that was written some other way."""
        if {self.record.get("a"), self.record.get("b")} <= set(self.frame.columns):
            return self.record["a"], self.record["b"]
        rows = self.frame.head(200)
        sample = {name: [row[name] for row in rows] for name in self.frame.columns}
        return sentence_columns(sample, None, None, self.name)

    @property
    def sentences(self) -> list[Column]:
        return [F.col(column(name)) for name in self.sentence_names]

    @property
    def overlap(self) -> Column:
        """The share of both sentences' distinct words that the other has too."""
        a, b = (F.array_distinct(F.split(wording(text), " ")) for text in self.sentences)
        return 2 * F.size(F.array_intersect(a, b)) / F.greatest(F.size(a) + F.size(b), F.lit(1))


def wording(text: Column) -> Column:
    """The words, in lower case, without punctuation. Text that has none stays as it is."""
    words = F.trim(F.regexp_replace(F.lower(text), r"[\p{P}\p{Z}\s]+", " "))
    return F.when(words == "", text).otherwise(words)


def as_number(value: Column) -> Column:
    """Null for anything else."""
    text = value.cast("string")
    return F.when(text.rlike(NUMBER), F.translate(F.trim(text), ",", ".").cast("double"))

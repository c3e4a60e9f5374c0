"""A Delta table that changes at random, and ways to look at what follows it."""

import contextlib
import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, Field, write_deltalake

from stslib.corpus.formats.delta import scan_delta

# Model-written. The texts of a family are duplicates of each other, and of no other.
FAMILIES = [
    [text, text.upper(), f"Hello! {text}", f"{text} Thanks."]
    for text in (
        "How do I reset my password?",
        "Two dogs are playing in the snow.",
        "Where is my parcel?",
        "Bread needs time to rise.",
        "The satellite reached its orbit.",
        "Can I pay the rent by card?",
        "My printer makes a grinding noise.",
        "The library closes early on Sundays.",
    )
]
TEXTS = [text for family in FAMILIES for text in family]
SCHEMA = pa.schema([("id", "int64"), ("text", "string"), ("other", "string"), ("votes", "int64")])


def all_rows(table, order="id"):
    return scan_delta(str(table), f"order by {order}").read_all().to_pylist()


def vacuum(table):
    DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)


def traces(folder, text):
    """The files under a folder that have this text, once they are decoded."""

    def decoded(path):
        if path.suffix == ".parquet":
            return repr(
                (
                    pq.read_table(path, partitioning=None).to_pylist(),
                    pq.read_metadata(path).to_dict(),
                )
            )
        if path.suffix == ".npz":
            return repr([array.tobytes() for array in np.load(path).values()])
        return path.read_bytes().decode("latin-1")

    return [path for path in folder.rglob("*") if path.is_file() and text in decoded(path)]


class Changing:
    CHANGES = (
        *("append", "append", "reword", "reword", "vote", "delete", "delete", "merge"),
        *("compact", "z_order", "restore", "add_column", "vacuum", "expire"),
    )

    def __init__(self, path, seed=0, has_feed=False):
        self.path, self.draw, self.next, self.restorable = path, random.Random(seed), 0, 0
        settings = {"delta.enableChangeDataFeed": json.dumps(has_feed)}
        write_deltalake(path, self._new(8), configuration=settings)
        self.append()

    @property
    def table(self):
        return DeltaTable(self.path)

    def change(self):
        getattr(self, name := self.draw.choice(self.CHANGES))()
        return name

    def append(self):
        write_deltalake(self.path, self._new(4), mode="append", schema_mode="merge")

    def reword(self):
        self.table.update(new_values={"text": self.draw.choice(TEXTS)}, predicate=self._some())

    def vote(self):
        self.table.update({"votes": "votes + 1"}, predicate=self._some())

    def delete(self):
        self.table.delete(f"{self._some()} AND id > 0")

    def merge(self):
        self.next = max(0, self.next - 2)  # so that some are there already
        merging = self.table.merge(self._new(4), "old.id = new.id", "new", "old")
        values = {name: f"new.{name}" for name in SCHEMA.names}
        merging.when_matched_update(values).when_not_matched_insert(values).execute()

    def compact(self):
        self.table.optimize.compact()

    def z_order(self):
        self.table.optimize.z_order(["text"])

    def restore(self):
        if (last := self.table.version()) > self.restorable:
            self.table.restore(self.draw.randrange(self.restorable, last))

    def add_column(self):
        self.table.alter.add_columns([Field(name := f"n{self.table.version()}_count", "long")])
        self.table.update({name: "id"}, predicate=self._some())

    def vacuum(self):
        vacuum(self.path)
        self.restorable = self.table.version()

    def expire(self):
        self.table.create_checkpoint()
        self.restorable = self.table.version()
        for path in (self.path / "_delta_log").iterdir():
            with contextlib.suppress(ValueError):
                if int(path.name[:20]) < self.restorable:
                    path.unlink()

    def _new(self, count):
        ids, self.next = range(self.next, self.next + count), self.next + count
        texts = (self.draw.choices(TEXTS, k=count) for _ in "ab")
        return pa.table([list(ids), *texts, [0] * count], schema=SCHEMA)

    def _some(self):
        return f"id % 5 = {self.draw.randrange(5)}"

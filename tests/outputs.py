import json

from deltalake import DeltaTable

import stslib
from stslib.corpus.formats.delta import scan_delta
from stslib.engines.local.engine import LocalEngine
from stslib.model import scorer_of
from stslib.tables.table import Table
from stslib.tasks.score import CorpusJob

MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ROWS = [
    ("1", "She fixed the leaking tap.", "She repaired the dripping tap.", "4.5"),
    ("2", "she fixed the leaking tap", "She repaired the dripping tap!", "4.5"),
    ("3", "She repaired the dripping tap.", "She fixed the leaking tap.", "4.5"),
    ("4", "The bus is late.", "The bus is late!", "5"),
    ("5", "Bread needs time to rise.", "The satellite reached orbit.", "0"),
    ("6", "A kid rides a bike.", "A child is riding a bicycle.", "4"),
    ("007", "Hi", "", ""),
    ("8", MARKUP, "Quite another thing, at some length.", "0,5"),
]


def scored_table(folder, rows=(*ROWS, [MARKUP])):
    lines = ["\t".join(row) + "\n" for row in [("id", "s1", "s2", "gold"), *rows]]
    (folder / "in.tsv").write_text("".join(lines))
    with LocalEngine(1) as engine:
        job = CorpusJob(engine, scorer_of(stslib.load()))
        job.run([str(folder / "in.tsv")], Table(str(folder / "t"), engine))
    return folder / "t"


def rows_of(table):
    """In their files' order."""
    return scan_delta(str(table), "order by sts_source, sts_position").read_all().to_pylist()


def triples(table):
    return [(row["id"], row["sentence1"], row["sentence2"]) for row in rows_of(table)]


def history(table):
    entries = list(DeltaTable(table).history())[::-1]
    return [json.loads(entry["userMetadata"]) for entry in entries if "userMetadata" in entry]

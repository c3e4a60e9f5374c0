import json

from deltalake import DeltaTable

from stslib.corpus.tables import scan_delta


def rows_of(table):
    """In their files' order."""
    return scan_delta(str(table), "order by sts_source, sts_position").read_all().to_pylist()


def triples(table):
    return [(row["id"], row["sentence1"], row["sentence2"]) for row in rows_of(table)]


def history(table):
    entries = list(DeltaTable(table).history())[::-1]
    return [json.loads(entry["userMetadata"]) for entry in entries if "userMetadata" in entry]

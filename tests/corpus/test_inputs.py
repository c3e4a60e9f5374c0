import datetime
import gzip
import os
import re
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from deltalake import write_deltalake

import stslib
from stslib import StsError
from stslib.corpus.errors import NOT_TEXT
from tests.conftest import EXAMPLE
from tests.corpus.samples import PLAIN, PUBLIC, SAMPLES, A, B, parquet, tmx, write_sample, zipped


def sentences(frame):
    return list(frame[list(frame.attrs["sentences"])].itertuples(index=False, name=None))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind(tmp_path, name):
    path, expected = write_sample(tmp_path, name)
    assert sentences(stslib.read(path)) == expected


@pytest.mark.parametrize("name", PUBLIC)
def test_public_cases(shared, sts, name):
    rows = sts("score", shared / "inputs" / name, "--format", "jsonl").rows
    assert (len(rows), sum(row["sts_error"] is not None for row in rows)) == PUBLIC[name]
    assert all((row["sts_score"] is None) == bool(row["sts_error"]) for row in rows)


def test_values_come_through_unchanged(tmp_path):
    assert stslib.read(write_sample(tmp_path, "nulls.csv")[0])["pair id"].tolist() == ["007"]
    assert stslib.read(write_sample(tmp_path, "book.xlsx")[0])["ID"].tolist() == ["007", "8"]
    assert stslib.read(write_sample(tmp_path, "short-row.tsv")[0])["sts_raw"][1] == "2\tcut"
    assert stslib.read(write_sample(tmp_path, "bad-byte.tsv")[0])["sts_raw"][2] == "a \\xff b\tx"


@pytest.mark.parametrize(
    "quirk",
    [
        b"caf\xe9\tx\n",
        b'"open\tx\n',
        b'"two\nlines"\tx\n',
        b'"Yes."\tx y\n',
        b"cut\n",
    ],
)
def test_a_quirk_is_read_the_same_deep_in_a_file(tmp_path, quirk):
    header, filler = b"s1\ts2\n", f"{A}\t{B}\n".encode() * 70_000
    (tmp_path / "early").write_bytes(header + quirk + filler)
    (tmp_path / "late").write_bytes(header + filler + quirk)
    early, late = (
        stslib.read(tmp_path / name)[["s1", "s2", "sts_raw", "sts_error"]]
        for name in ("early", "late")
    )
    assert len(early) == len(late) == 70_001
    assert early.iloc[0].tolist() == late.iloc[-1].tolist()


def test_json_that_fits_no_column_is_kept(tmp_path):
    late = '{"s1": "x", "s2": "y", "n": "many", "new": 1}'
    (tmp_path / "p").write_text(f'{{"s1": "{A}", "s2": "{B}", "n": 1}}\n' * 30_000 + late)
    frame = stslib.read(tmp_path / "p")
    assert frame["sts_raw"].dropna().tolist() == [late]
    assert frame["n"].sum() == 30_000


@pytest.mark.parametrize("around", ["{0}\n{0}", "[{0}, {0}]"])
def test_a_key_that_stands_twice_loses_no_text(tmp_path, around):
    row = '{"s1": "a b", "s2": "c d", "s2": "e f"}'
    (tmp_path / "p").write_text(around.format(row))
    assert stslib.read(tmp_path / "p")[["s2", "sts_raw"]].values.tolist() == [["e f", row]] * 2


def test_folders_and_globs_match_columns_by_name(tmp_path):
    (tmp_path / "1.tsv").write_text(PLAIN)
    (tmp_path / "2.csv").write_text(f"note,SENTENCE2,Sentence1\nhi,{A},{B}\n")
    (tmp_path / "README.txt").write_text("About, these files")
    (tmp_path / "empty.tsv").touch()
    assert (
        sentences(stslib.read(tmp_path))
        == sentences(stslib.read(f"{tmp_path}/*.?sv"))
        == [(A, B), (B, A)]
    )
    (tmp_path / "3.tsv").write_text(f"question1\tquestion2\n{A}\t{B}\n")
    with pytest.raises(StsError, match="3.tsv does not match.*question1"):
        stslib.read(tmp_path)


def test_partitioned_parquet_and_delta(tmp_path):
    (tmp_path / "p/year=2020").mkdir(parents=True)
    (tmp_path / "p/year=2020/part.parquet").write_bytes(parquet(a=[A], b=[B]))
    frame = stslib.read(tmp_path / "p")
    assert frame["year"].tolist() == ["2020"]
    write_deltalake(tmp_path / "d", frame[["a", "b", "year"]], partition_by="year")
    assert stslib.read(tmp_path / "d")[["a", "b", "year"]].values.tolist() == [[A, B, "2020"]]


def test_aligned_files(tmp_path):
    (tmp_path / "x.src").write_text(f'Well, "fine".\n\n{A}\n')
    (tmp_path / "x.ref.gz").write_bytes(gzip.compress(f"Oh, good.\r\nHello.\r\n{B}".encode()))
    files = [tmp_path / "x.src", tmp_path / "x.ref.gz"]
    assert sentences(stslib.read(files)) == [('Well, "fine".', "Oh, good."), ("", "Hello."), (A, B)]
    (tmp_path / "x.src").write_text("Only one line.\n")
    with pytest.raises(StsError, match="has 1 lines, but x.ref.gz has 3"):
        stslib.read(files)


def test_semeval_gold_must_have_the_right_length(tmp_path):
    (tmp_path / "STS.input.x.txt").write_text(f"{A}\t{B}\n{B}\t{A}\n")
    (tmp_path / "STS.gs.x.txt").write_text("4.5\n\n")
    assert stslib.read(tmp_path)["score"].fillna(-1).tolist() == [4.5, -1]
    (tmp_path / "STS.gs.x.txt").write_text("4.5\n")
    with pytest.raises(StsError, match="2 lines, but STS.gs.x.txt has 1"):
        stslib.read(tmp_path)


def test_options_override_detection(tmp_path):
    (tmp_path / "p").write_bytes('skip me\nслово~"да"~x\nsofa~couch~y\n'.encode("cp1251"))
    options = {
        "delimiter": "~",
        "encoding": "cp1251",
        "skip_rows": 1,
        "header": False,
        "quoting": "none",
    }
    assert sentences(stslib.read(tmp_path / "p", a="1", b="2", limit=1, **options)) == [
        ("слово", '"да"')
    ]
    with pytest.raises(StsError, match="no option seperator"):
        stslib.read(tmp_path / "p", seperator="~")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (os.urandom(5000), "not a text file"),
        (b"", "is empty"),
        (gzip.compress(PLAIN.encode() * 999)[:-30], "cut short"),
        (b"PAR1 and then nothing", "cannot read"),
        (b'[{"s1": "a b", "s2": "c d"}, {"s1": ', "after item 1"),
        (b"Just one sentence.\nAnd another.\n", "one column"),
        (
            b"id,head,body,gist\n1,Bus is late,The bus is late.,A late bus.\n",
            r"\(id, head, body, gist\)",
        ),
        (b"en-1\tThe bus is late.\t4\nen-2\tIt rains.\t1\n", "Only column2 looks like sentences"),
        (b"text,mood\nThe bus is late.,sad\nIt is sunny.,glad\n", "mood: 'sad'"),
        (b'<?xml version="1.0"?><pairs><p>a, b</p></pairs>', "only XML that stslib reads is TMX"),
        (b"x".ljust(257, b"\0") + b"ustar\0", "tar archive"),
        (b'{"train": [["a b", "c d"]], "test": [["e f", "g h"]]}', "both 'train' and 'test'"),
        (b'{"s1": ["a b", "c d"], "s2": ["e f"], "n": 1}\n' * 2, "only one column of references"),
        (b'// Ours\n[\n {\n  "s1": "a b",\n  "s2": "c d"\n }\n]', "'// Ours' before its JSON"),
        (b"text,target,source\nThe bus is late.,0,web\nIt is sunny.,1,web\n", "Only text looks"),
    ],
    ids="binary empty gzip parquet json one ambiguous id tag xml tar splits lists comment names".split(),
)
def test_refusals(sts, tmp_path, content, message):
    (tmp_path / "input").write_bytes(content)
    ran = sts("score", tmp_path / "input")
    assert ran.status == 2 and re.search(message, ran.err)


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        ("Row,Original,Rewrite,Same meaning?", True),
        ("No.,Original,Rewrite,Do the two mean the same?", True),
        (",Original,Rewrite,Same?", True),
        (",Old wording,New wording,Verdict", True),
        (",Good morning,Hello there,Yes", False),
        (",Really?,Seriously?,Maybe", False),
        ("0,Hello,Hi,Yes", False),
    ],
)
def test_a_header_of_the_users_own_names(tmp_path, first, is_header):
    rows = [
        f"{n},The cat sat on mat {n}.,A cat is on rug {n}.,{'Yes' if n % 3 else 'No'}"
        for n in range(30)
    ]
    (tmp_path / "own.csv").write_text("\n".join([first, *rows]))
    assert len(stslib.read(tmp_path / "own.csv")) == 30 + (not is_header)


def test_a_missed_header_is_named_as_a_remedy(sts, tmp_path):
    (tmp_path / "own.csv").write_text("The first one.,The second one.,Same\nA b c.,D e f.,Yes\n")
    assert "add --header" in sts("evaluate", tmp_path / "own.csv", "--label", "Same").err


def test_a_header_on_weak_evidence_is_quoted(sts, tmp_path):
    (tmp_path / "p.tsv").write_text(f"Hello\tHi\n{A}\t{B}\n")
    assert (
        "warning: a row of p.tsv is taken as its header: 'Hello', 'Hi'"
        in sts("score", tmp_path / "p.tsv").err
    )
    assert len(stslib.read(tmp_path / "p.tsv", header=False)) == 2


def test_semeval_gold_in_another_folder(tmp_path):
    for name, text in {
        "test/STS.input.x.txt": f"{A}\t{B}\n",
        "gold/STS.gs.x.txt": "4.5\n",
        "train/STS.input.x.txt": f"{B}\t{A}\n",
        "train/STS.gs.x.txt": "1\n",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert stslib.read(tmp_path)["score"].tolist() == [4.5, 1]
    assert stslib.read([tmp_path / "test", tmp_path / "gold/STS.gs.x.txt"])["score"].tolist() == [
        4.5
    ]
    assert stslib.read([tmp_path / "test", tmp_path / "train"])["score"].isna().tolist() == [
        True,
        False,
    ]


def test_sentences_beside_labels_are_not_a_corpuss_two_sides(tmp_path):
    (tmp_path / "texts").write_text(f"{A}\n{B}\n")
    (tmp_path / "labels").write_text("1\n0\n")
    with pytest.raises(StsError, match="do not both look like sentences"):
        stslib.read([tmp_path / "texts", tmp_path / "labels"])


def test_a_row_that_will_not_decode_is_kept_and_the_option_named(sts, tmp_path):
    (tmp_path / "p").write_bytes(f"s1\ts2\n{A}\t{B}\n".encode() * 30_000 + b"a \x81\tx\n")
    ran = sts("score", tmp_path / "p")
    assert ran.out.endswith('"a \\x81\tx"\n')
    assert "1 invalid bytes for the encoding. State the encoding with --encoding." in ran.err


def test_a_list_deep_in_a_column_of_sentences_is_not_scored_as_text(tmp_path):
    (tmp_path / "p").write_text(
        f'{{"s1": "{A}", "s2": "{B}"}}\n' * 30_000 + '{"s1": "x", "s2": ["y"]}'
    )
    assert stslib.read(tmp_path / "p")["sts_error"].dropna().tolist() == [NOT_TEXT]


def test_sparks_times_keep_their_year(tmp_path):
    end = datetime.datetime(9999, 12, 31)
    rows = pa.table({"s1": [A], "s2": [B], "until": [end]})
    pq.write_table(rows, tmp_path / "p", use_deprecated_int96_timestamps=True, store_schema=False)
    assert stslib.read(tmp_path / "p")["until"][0].year == 9999


def test_a_formula_gives_its_stored_value_even_an_empty_one(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["s1", "s2"], [A], [A]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula(1, 1, '=IF(C2="","",C2)', None, "EMPTY")
        sheet.write_formula(2, 1, "=C3", None, B)
    with zipfile.ZipFile(tmp_path / "b.xlsx") as archive:  # XlsxWriter will not store ""
        members = {name: archive.read(name).replace(b"EMPTY", b"") for name in archive.namelist()}
    (tmp_path / "b.xlsx").write_bytes(zipped(**members))
    assert sentences(stslib.read(tmp_path / "b.xlsx")) == [(A, ""), (A, B)]


@pytest.mark.parametrize(
    ("place", "remedy"), [("dbfs:/x/y", "/dbfs/x/y"), ("hdfs:/x", "hdfs://HOST")]
)
def test_another_file_system_is_never_taken_for_a_local_path(
    sts, tmp_path, monkeypatch, place, remedy
):
    monkeypatch.chdir(tmp_path)
    assert remedy in sts("score", place).err
    assert remedy in sts("score", EXAMPLE, "-o", place).err
    assert not os.listdir()


def test_columns_by_number_from_python(tmp_path):
    (tmp_path / "p").write_text(f"One more text.\t{A}\t{B}\n")
    assert sentences(stslib.read(tmp_path / "p", a=2, b=3)) == [(A, B)]


def test_a_last_column_without_a_name_is_not_taken_for_row_names(tmp_path):
    (tmp_path / "p").write_text(f"n\ts1\ts2\n1\t{A}\t{B}\t4\n2\t{B}\t{A}\t3\n")
    assert stslib.read(tmp_path / "p")["sts_error"].tolist() == ["wrong number of fields"] * 2


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso8859-2", "Sąsiad śpiewa piękną pieśń o źródle w środę."),
        ("cp874", "วันนี้อากาศดีมาก ฉันชอบกินข้าวผัด"),
        ("cp866", "Сегодня хорошая погода, и мы идём гулять в парк."),
        ("cp1252", 'Le café est déjà fermé à Noël <meta charset="koi8-r">'),
    ],
)
def test_more_encodings_and_a_cell_that_names_another(tmp_path, encoding, text):
    (tmp_path / "p").write_bytes(("s1\ts2\n" + f"{text}\t{text}\n" * 3).encode(encoding))
    assert sentences(stslib.read(tmp_path / "p")) == [(text, text)] * 3


def test_a_translation_memorys_source_comes_first_and_regions_fill_in(tmp_path):
    units = [[("de", B), ("en-US", A)]] * 9_000 + [[("de", B), ("en-GB", A)]]
    text = re.sub(r"<header[^>]*>", "", tmx(*units)).replace(
        "<body>", '<header srclang="en-US"/><body>'
    )
    (tmp_path / "p.tmx").write_text(text)
    assert len(text) > 1 << 20 and sentences(stslib.read(tmp_path / "p.tmx")) == [(A, B)] * 9_001


def test_gettext_with_plurals_contexts_and_old_entries(tmp_path):
    (tmp_path / "de.po").write_text(
        'msgid ""\nmsgstr "Language: de\\n"\n\nmsgctxt "menu"\nmsgid "Open "\n"it"\nmsgstr "Öffnen"\n\n'
        'msgid "A file"\nmsgid_plural "Files"\nmsgstr[0] "Eine Datei"\nmsgstr[1] "Dateien"\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n'
    )
    assert sentences(stslib.read(tmp_path / "de.po")) == [
        ("Open it", "Öffnen"),
        ("A file", "Eine Datei"),
        ("Files", "Dateien"),
    ]

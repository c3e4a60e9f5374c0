"""One small file of each awkward kind, with the rows that it must give."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

A, B = "The kettle is on.", "Water is boiling."
BROKEN = (None, None)
PLAIN = f"sentence1\tsentence2\n{A}\t{B}\n"


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(*rows, **later_sheets):
    content, book = io.BytesIO(), openpyxl.Workbook()
    for name, some in {"": rows, **later_sheets}.items():
        sheet = book.create_sheet(name) if name else book.active
        for row in some:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def parquet(**columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


def tmx(*units):
    def variant(language, text):
        return f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>'

    body = "".join(f"<tu>{''.join(variant(*each) for each in unit)}</tu>\n" for unit in units)
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n{body}</body></tmx>'


def tagged(text):
    return " ".join(f"{word}/NN" for word in text.split())


SIX = [(f"Train {name} is late.", f"A delay hit train {name}.") for name in "ABCDEF"]
# By file name: the content, and each row's sentences.
SAMPLES = {
    "quotes.tsv": (
        f'"Wait here.\t{B}\n{A}\t{B}\nShe said go"\t"Go."\n',
        [('"Wait here.', B), (A, B), ('She said go"', '"Go."')],
    ),
    "escaped.csv": (f's1,s2\n"Say \\"hi\\", Al",{B}\n', [('Say "hi", Al', B)]),
    "stsb.csv": (
        f"main-news\th\t2014\t0007\t3.2\t{A}\t{B}\n"
        f"main-forum\tf\t2015\t0008\t1.0\t{B}\t{A}\tx y\ty z\n",
        [(A, B), (B, A)],
    ),
    "stsb-en.csv": (f'{A},"Yes, it is.",2.5\n', [(A, "Yes, it is.")]),
    "quora.tsv": (
        f'"id"\t"question1"\t"question2"\n"1"\t"Why?\n"\t"{B}"\n"2"\t"{A}"\t""\n',
        [("Why?\n", B), (A, "")],
    ),
    "short-row.tsv": (
        f"id\tquestion1\tquestion2\n1\t{A}\t{B}\n2\tcut\n3\t{A}\t{B}\textra\n",
        [(A, B), BROKEN, BROKEN],
    ),
    "glue.tsv": (
        "index\tgenre\told_index\tsource1\tsource2\tsentence1\tsentence2\n"
        f"0\tnews\t4\tno one\tno one\t{A}\t{B}\n",
        [(A, B)],
    ),
    "mrpc.tsv": (
        f'\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\r\n1\t5\t6\t"No," I said.\t{B}\r\n',
        [('"No," I said.', B)],
    ),
    "paws.tsv": (f"id\tsentence1\tsentence2\tnoisy_label\n1\t{A}\t{B}\t0\n", [(A, B)]),
    "sick.txt": (
        f"pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n1\t{A}\t{B}\t4.1\tNEUTRAL\n",
        [(A, B)],
    ),
    "paranmt.zip": (zipped(README="About this corpus.", pairs=f"{A}\t{B}\t0.7\n"), [(A, B)]),
    "ppdb.gz": (
        gzip.compress(b"[NN] ||| a | b ||| sofa ||| Score=4 ||| 0-0 ||| Equivalence\n"),
        [("a | b", "sofa")],
    ),
    "parabank.tsv": (
        f"0.5\t{A}\t{B}\tIt boils.\n0.25\t{B}\t{A}\n",
        [(A, B), (A, "It boils."), (B, A)],
    ),
    "opusparcus.bz2": (bz2.compress(f"en-N7\t{A}\t{B}\t70.5\t2.5\t5\t9\n".encode()), [(A, B)]),
    "plain.zst": (pa.compress(PLAIN.encode(), "zstd", asbytes=True), [(A, B)]),
    "nulls.csv": ("pair id,Sentence 1,Sentence 2,score\n007,NA,null,5\n", [("NA", "null")]),
    "excel.csv": (
        'sep=;\r\nMy pairs;;\r\n;;\r\nTEXT_A;TEXT_B;Score\r\nCafé €5;“x; y”\r\n;;\r\nCafé;"a; b";4,5\r\n'.encode(
            "cp1252"
        ),
        [("Café €5", "“x"), ("Café", "a; b")],
    ),
    "unicode.txt": (f"text_a\ttext_b\r\nŁódź\t{B}\r\n".encode("utf-16"), [("Łódź", B)]),
    "unmarked.txt": (PLAIN.encode("utf-16-le"), [(A, B)]),
    "mixed-ends.tsv": (f"s1\ts2\r\n{A}\t{B}\r{B}\t{A}\n\n{A}\t{B}", [(A, B), (B, A), (A, B)]),
    "bad-byte.tsv": (
        PLAIN.encode() + "Zoë\tx\n".encode() + b"a \xff b\tx\n",
        [(A, B), ("Zoë", "x"), BROKEN],
    ),
    "unnamed.csv": (f"row,before,after,grade\n1,{A},{B},4\n", [(A, B)]),
    "cut.jsonl": (
        f'{{"s1": "{A}", "s2": "{B}"}}\n'
        f'{{"s1": "cut\n{{"s2": "{A}", "s1": "{B}"}}\n{{"s1": "{A}"}}\n',
        [(A, B), BROKEN, (B, A), (A, None)],
    ),
    "array.json": (f'{{"pairs": [\n["{A}", "{B}"],\n["{B}", "{A}"]]}}', [(A, B), (B, A)]),
    "book.xlsx": (
        workbook(
            ["A title"],
            [],
            ["ID", "Sentence 1", "Sentence 2"],
            ["007", A, "=not a formula"],
            [8, 1999, B],
        ),
        [(A, "=not a formula"), ("1999", B)],
    ),
    "joined.csv": (f'Id,Text,Score\nen-1,"{A}\n{B}",0.5\n', [(A, B)]),
    "joined.parquet": (parquet(pair=[[A, B]] * 5 + [[A]]), [(A, B)] * 5 + [BROKEN]),
    "nested.jsonl": (f'{{"texts": ["{A}", "{B}"]}}\n' * 2, [(A, B)] * 2),
    "id-first.json": (json.dumps([["p-1", A, B], ["p-2", B, A]]), [(A, B), (B, A)]),
    "under-key.json": (
        json.dumps({"name": "A small set", "rows": [{"s1": A, "s2": B}], "size": 1}, indent=1),
        [(A, B)],
    ),
    "columns.json": (json.dumps({"x": {"0": A, "1": B}, "y": {"1": A, "0": B}}), [(A, B), (B, A)]),
    "lists.json": (json.dumps({"x": [A, B], "y": [B, A]}), [(A, B), (B, A)]),
    "split.json": (json.dumps({"columns": ["n", "s2", "s1"], "data": [[1, B, A]]}), [(A, B)]),
    "by-index.json": (json.dumps({"0": {"x": A, "y": B}, "1": {"x": B, "y": A}}), [(A, B), (B, A)]),
    "tags.tsv": (
        "".join(
            f"{n}\tRail news\t{a}\t{b}\t{tagged(a)}\tDT NN VBZ\n" for n, (a, b) in enumerate(SIX)
        ),
        SIX,
    ),
    "serialised.tsv": (
        f"old\tnew\tvotes\twho\tn\n{A}\t{B}\t[1, 2]\t['al b', 'cy d']\t1\n",
        [(A, B)],
    ),
    "words.txt": ("sofa\tcouch\t9\ncar\ttree\t1\n", [("sofa", "couch"), ("car", "tree")]),
    "titled.csv": (f"Export,May,Al\ns1,s2,label\n{A},{B},4\n", [(A, B)]),
    "titled-own-names.csv": (f"Export,2020-05-01,Al\nOld,New,Grade\n{A},{B},4\n", [(A, B)]),
    "row-names.tsv": (f"old\tnew\tgrade\n1\t{A}\t{B}\t4\n2\t{B}\t{A}\t3\n", [(A, B), (B, A)]),
    "notes.xlsx": (
        workbook(
            ["Column", "Meaning"], ["the first", "What was said"], Pairs=[["s1", "s2"], [A, B]]
        ),
        [(A, B)],
    ),
    "memory.tmx": (
        tmx(
            [("en", "The <bpt>&lt;b></bpt>kettle<ept>&lt;/b></ept> is <hi>on</hi>."), ("en-US", B)],
            [("en-us", A), ("EN", B)],
            [("en", A)],
        ).encode("utf-16"),
        [(A, B), (B, A), (A, None)],
    ),
    "plain.xz": (lzma.compress(PLAIN.encode()), [(A, B)]),
    "russian.csv": (
        f"s1;s2\nЧайник уже включён.;Вода скоро закипит.\n{A};{B}\n".encode("cp1251"),
        [("Чайник уже включён.", "Вода скоро закипит."), (A, B)],
    ),
    "mac.csv": (
        f"s1,s2\rIt’s a naïve résumé.,{B}\r".encode("mac-roman"),
        [("It’s a naïve résumé.", B)],
    ),
    "damaged.tsv": (
        f"s1\ts2\nIt’s a “good” day.\t{B}\n".encode() + b"cut \xe2\x80\tx\n",
        [("It’s a “good” day.", B), BROKEN],
    ),
    "queries.tsv": (
        "query\tpassage\n" + "".join(f"how late is it\t{a}\n" for a, _ in SIX),
        [("how late is it", a) for a, _ in SIX],
    ),
    "languages.json": (json.dumps({"source": "en", "target": "en", "rows": [[A, B]]}), [(A, B)]),
    "cut-first.jsonl": (
        '{"by": [{"n": 1}], "s1": "cu\n' + f'{{"s1": "{A}", "s2": "{B}"}}',
        [BROKEN, (A, B)],
    ),
    "latin.tmx": (
        tmx([("en", A), ("fr", "Ça bout.")])
        .replace('"?>', '" encoding="ISO-8859-1"?>')
        .encode("latin-1"),
        [(A, "Ça bout.")],
    ),
    "scored.parquet": (
        parquet(
            left=[A, None], right=[B, B], sts_score=[1.0, None], n=pa.array([1, 2], pa.uint8())
        ),
        [(A, B), (None, B)],
    ),
}


def write_sample(folder, name):
    content, expected = SAMPLES[name]
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name, expected


# By file of the public folder inputs/: rows out, and rows with an error.
PUBLIC = {
    "bare-quotes.tsv": (4, 0),
    "stsb-original.csv": (3, 0),
    "quora.tsv": (3, 1),
    "glue-qqp.tsv": (4, 1),
    "paranmt.txt": (3, 0),
    "ppdb.txt": (3, 0),
    "parabank2.tsv": (6, 0),
    "opusparcus.txt": (3, 0),
    "sick.txt": (3, 0),
    "looks-like-null.csv": (3, 0),
    "spreadsheet.csv": (3, 0),
    "unicode-text.txt": (2, 0),
    "broken-line.jsonl": (4, 2),
    "odd-text.tsv": (9, 1),
    "id-and-joined-text.csv": (6, 0),
    "records-under-key.json": (6, 0),
    "pandas-default.json": (2, 0),
    "nested-pair.jsonl": (6, 0),
    "references.jsonl": (3, 0),
    "topic-and-tags.tsv": (6, 0),
    "number-lists.tsv": (6, 0),
    "sparse-label-first.tsv": (36, 0),
    "wide-title.csv": (4, 0),
    "r-rownames.tsv": (4, 0),
    "notes-first.xlsx": (4, 0),
    "pairs.tmx": (6, 0),
    "pairs.tsv.xz": (6, 0),
    "cp1251.csv": (4, 0),
    "macroman.csv": (5, 0),
    "dot-column.csv": (1, 0),
    "dedupe-symbols.tsv": (6, 0),
}

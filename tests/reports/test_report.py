import os
import re
import shutil
import subprocess

import pytest
import scipy.stats

from stslib.reports.page import Section, rendered
from tests.outputs import ROWS, rows_of, scored_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return scored_table(tmp_path_factory.mktemp("report"))


@pytest.fixture
def page(sts, table, tmp_path):
    assert sts("report", table, "--by", "gold", "-o", tmp_path / "report.html").status == 0
    return tmp_path / "report.html"


def test_the_report_in_chromium(page, tmp_path, default):
    html = page.read_text()
    for expected in (
        "9 rows: 7 with a score",
        "wrong number of fields",
        "Pearson 0.9",
        default.hash,
    ):
        assert expected in html
    # Five of the seven labels are good, and so are all the pairs that score 2.5 or more.
    shares = re.findall(r">([\d.]+)%</td>", html)
    assert (shares[:3], shares[9:12]) == (["100.0", "71.4", "100.0"], ["71.4", "100.0", "100.0"])
    assert not re.search(r"<script|<img src=x|https?://", html)
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not browser:
        pytest.skip("Chromium is not installed")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync".split()
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses to run as root with it
    shown = subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert re.search("<title>.*stslib report</title>", shown)
    assert shown.count("<img ") == 2
    assert "&lt;script&gt;document.title" in shown


@pytest.mark.slow
@pytest.mark.usefixtures("spark")
def test_spark_gives_the_same_page(sts, table, page, tmp_path):
    ran = sts("report", table, "--by", "gold", "-o", tmp_path / "spark.html", "--engine", "spark")
    assert "labels from gold" in ran.err
    assert (tmp_path / "spark.html").read_text() == page.read_text()
    pairs = [
        (row["sts_score"], float(row["gold"].replace(",", ".")))
        for row in rows_of(table)
        if row["gold"]
    ]
    assert f"Spearman {scipy.stats.spearmanr(pairs).statistic:.3f}" in page.read_text()


def test_labels_that_run_the_other_way(sts, tmp_path):
    table = scored_table(tmp_path, [(*row[:3], "1" if row[3] > "3" else "2") for row in ROWS * 2])
    for command in (
        ["report", table, "-o", tmp_path / "r.html"],
        ["evaluate", table],
        ["train", table, "-o", tmp_path / "m"],
    ):
        assert "run opposite to similarity" in sts(*command).err


def test_languages_junk_duplicates_and_groups(sts, tmp_path, default):
    rows = [
        ("<b>x</b>", "The shop opens at nine.", "The store opens at 9."),
        ("<b>x</b>", "The store opens at 9.", "the shop opens at nine"),
        ("<b>x</b>", "<p>The soup is cold.</p>", "It is raining in the city today."),
        ("y", "Der Zug fährt um neun Uhr ab.", "Der Zug geht heute um neun Uhr."),
    ]
    (path := tmp_path / "in.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [("system", "s1", "s2"), *rows])
    )
    sts("score", path, "-o", tmp_path / "t")
    assert sts("report", tmp_path / "t", "--by", "System", "-o", tmp_path / "r.html").status == 0
    html = (tmp_path / "r.html").read_text()
    assert re.search(r"<b>German</b>.*?>25.00%", html) and re.search(
        r"<b>markup</b>.*?>25.00%", html
    )
    assert "1 rows repeat" in html and "<b>x</b>" not in html
    scores = default.score(*zip(*(row[1:] for row in rows[:3]), strict=True))
    low, high = scipy.stats.ttest_1samp(scores, 0).confidence_interval()
    assert (
        f'>{scores.mean():.2f}</td><td class="number">{max(low, 0):.2f} to {min(high, 5):.2f}<'
        in html
    )
    assert (
        "has no column" in sts("report", tmp_path / "t", "--by", "z", "-o", tmp_path / "r.html").err
    )


def test_a_note_has_code_and_no_other_markup():
    page = rendered(
        title="", lead="", sections=[Section("id", "", "Use `--top` <b>", ["a"], [[1]])]
    )
    assert "Use <code>--top</code> &lt;b&gt;" in page

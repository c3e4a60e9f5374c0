"""The kept and the removed rows stay in step, wherever a run is killed."""

import contextlib
import itertools
import re
import shutil

import pytest

from stslib import _files
from stslib.tables.delta import deltalake_committer
from stslib.tables.target import Target
from tests.outputs import rows_of
from tests.tables.test_appending import DAYS, Corpus
from tests.tasks.test_records import read_lines


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_after(count):
    """The process gets so many writes done. After those it can change nothing, or even tidy up."""
    done = itertools.count()

    def mortal(write):
        def run(*arguments):
            is_checkpoint = re.search(r"search/\w{16}", str(arguments[0]))
            if not is_checkpoint and next(done) >= count:
                raise Killed
            return write(*arguments)

        return run

    writes = (
        (_files, "write_bytes"),
        (_files, "remove"),
        (deltalake_committer, "commit_with_deltalake"),
        (Target, "_stream"),
    )
    with pytest.MonkeyPatch.context() as patch:
        for owner, name in writes:
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        yield


def at_every_point(corpus, *options):
    """Gives control after each kill in turn, and then puts the files back as they were."""
    folder = corpus.folder.parent
    shutil.copytree(folder, saved := folder.with_name("saved"))
    for count in itertools.count():
        days = corpus.days
        try:
            with killed_after(count):
                assert corpus.run(*corpus.command, *options).status == 0 and count > 3
            return
        except Killed:
            yield
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
        corpus.days = days


@pytest.fixture
def corpus(sts, tmp_path):
    (tmp_path / "run").mkdir()
    return Corpus(tmp_path / "run", sts)


def places(rows):
    return sorted((row["shard"], row["sts_row"]) for row in rows)


def every_place(days):
    return [(day + 1, row) for day in range(days) for row in range(len(DAYS[day]))]


@pytest.mark.slow
def test_a_table_that_grows(corpus):
    corpus.add(DAYS[0])
    corpus.arrive(DAYS[1])
    for _ in at_every_point(corpus):
        assert corpus.add(DAYS[2]).status == 0
        corpus.check_all_three_days()


@pytest.mark.slow
def test_an_overwrite_and_then_an_ordinary_run(corpus):
    """The first day's file is gone, so the overwrite gives other rows than the tables had."""
    corpus.add(DAYS[0])
    corpus.add(DAYS[1])
    (corpus.folder / "01.jsonl").unlink()
    for _ in at_every_point(corpus, "--overwrite", "--discard-archived"):
        assert corpus.add(DAYS[2]).status == 0
        found = places([*rows_of(corpus.kept), *rows_of(corpus.removed)])
        assert found in (every_place(3), every_place(3)[len(DAYS[0]) :])


@pytest.mark.slow
def test_a_file_of_removed_rows_is_never_replaced_by_another_days(corpus):
    removed = corpus.folder.with_name("removed.jsonl")
    corpus.command = (*corpus.command[:-1], removed)
    corpus.arrive(DAYS[0])
    for _ in at_every_point(corpus):
        ran = corpus.add(DAYS[1])
        assert ran.status == 0 or "only a table can grow" in ran.err
        found = places([*rows_of(corpus.kept), *read_lines(removed)])
        assert found == every_place(1 if ran.status else 2)


@pytest.mark.parametrize("name", ["kept/removed", "kept/more/removed.csv"])
def test_an_output_inside_a_table_is_refused(corpus, sts, name):
    inside = corpus.folder.with_name("kept").parent / name
    corpus.arrive(DAYS[0])
    assert "VACUUM" in sts(*corpus.command[:-1], inside).err
    assert sts(*corpus.command).status == 0
    for job in (["dedupe", corpus.folder], ["score", "examples/pairs.tsv"]):
        assert "VACUUM" in sts(*job, "-o", inside).err and not inside.exists()

"""The README's examples, the notebooks and the wheel, as a new user meets them."""

import os
import re
import shlex
import shutil
import site
import sys
import venv
from pathlib import Path

import jupytext
import nbclient
import pytest

from tests.conftest import EXAMPLE, ROOT, SHARED, run_process
from tests.outputs import rows_of

README = (ROOT / "README.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A folder in which the README's shell examples have run, all but the tests' own command."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("examples", "sts", "spark-submit.sh", "conf", "jobs"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "notebooks").mkdir()
    lines = [
        line
        for block in examples("sh")
        for line in block.splitlines()
        if not line.startswith(("./dev.sh", "source"))
    ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = run_process("bash", "-ec", "\n".join(lines), cwd=folder, PATH=path)
    assert ran.status == 0, ran.err
    (folder / "printed").write_text(ran.out)
    (folder / "logged").write_text(ran.err)
    return folder


def test_the_readmes_output_is_real(checkout):
    printed = (checkout / "printed").read_text()
    assert examples("text")
    for shown in examples("text"):
        assert shown in printed
    assert (
        "Starting Spark" in (checkout / "logged").read_text()
        and len(rows_of(checkout / "out/on-spark")) == 32
    )


def test_the_readmes_python(checkout):
    ran = run_process(sys.executable, "-c", "\n".join(examples("python")), cwd=checkout)
    assert ran.status == 0, ran.err


@pytest.mark.parametrize(
    "name",
    [
        "explore",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("adapt", "papers", "paraphrases", "dedupe", "join")
        ),
    ],
)
def test_notebooks(checkout, name, request, monkeypatch):
    if name not in ("explore", "adapt"):
        request.getfixturevalue("shared")
        monkeypatch.setenv("STSLIB_SHARED", str(SHARED))
    notebook = jupytext.read(ROOT / "notebooks" / f"{name}.py")
    nbclient.execute(notebook, cwd=checkout / "notebooks", kernel_name="python3")
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert {"text/html", "image/png"} <= shown


def test_the_week_is_real(sts, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/week.md").read_text(), re.DOTALL)
    printed = ""
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = sts(*shlex.split(block)[1:]).err
        else:
            assert set(block.splitlines()) <= set(printed.splitlines())
    assert len(rows_of(tmp_path / "out/unique")) == 4


def test_links_in_the_docs_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if part:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert part in anchors, f"{page.name}: {path}#{part}"


def test_the_wheel_works_outside_the_checkout(tmp_path):
    """Its environment borrows this one's libraries, but not this one's stslib."""
    assert (
        run_process(
            sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT
        ).status
        == 0
    )
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(
        "\n".join(site.getsitepackages())
    )
    install = [
        "pip",
        "install",
        "--offline",
        "--no-deps",
        "--python",
        python,
        *tmp_path.glob("*.whl"),
    ]
    assert run_process(sys.executable, "-m", "uv", *install).status == 0
    assert not list(tmp_path.glob("venv/**/distil"))
    shutil.copy(EXAMPLE, tmp_path)
    where = run_process(
        python, "-c", "import stslib; print(stslib.__file__)", cwd=tmp_path, PYTHONPATH=""
    )
    assert where.out.startswith(str(tmp_path))
    ran = run_process(
        tmp_path / "venv/bin/sts",
        "score",
        "pairs.tsv",
        "-o",
        "t",
        cwd=tmp_path,
        JAVA_HOME=str(tmp_path),
        PATH="",
        PYTHONPATH="",
    )
    assert ran.status == 0, ran.err
    assert len(rows_of(tmp_path / "t")) == 32
    submitted = run_process(
        ROOT / "spark-submit.sh", "train", "--help", STSLIB_PYTHON=str(python), PYTHONPATH=""
    )
    assert submitted.status == 0 and "--label-range" in submitted.out

import pickle
import zipfile

import pytest

from stslib import StsError
from stslib.text import nltk_data
from tests.conftest import NLTK_SOURCES


@pytest.fixture
def empty_machine(tmp_path, monkeypatch):
    """No data, no downloader's server within reach, and no conda."""
    monkeypatch.setenv("STSLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(nltk_data, "SOURCES", NLTK_SOURCES)
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr("nltk.downloader.Downloader.download", lambda *_, **__: False)
    return tmp_path / "nltk"


def test_says_what_to_install(empty_machine):
    with pytest.raises(StsError, match="nltk.downloader wordnet"):
        nltk_data.locate("corpora/wordnet")


def test_takes_a_zip_from_nltk_data(empty_machine):
    (empty_machine / "corpora").mkdir(parents=True)
    with zipfile.ZipFile(empty_machine / "corpora/stopwords.zip", "w") as archive:
        archive.writestr("stopwords/english", "the\nof\n")
    assert nltk_data.stop_words() == ["the", "of"]


def test_converts_the_older_tagger_but_runs_nothing_from_it(empty_machine):
    path = empty_machine / "taggers/averaged_perceptron_tagger/averaged_perceptron_tagger.pickle"
    path.parent.mkdir(parents=True)
    path.write_bytes(pickle.dumps((print, {}, set()), 2))
    with pytest.raises(StsError, match="print"):
        nltk_data.tagger_parameters()
    path.write_bytes(pickle.dumps(({"bias": {"NN": 1.0}}, {"a": "DT"}, {"NN"}), 2))
    assert nltk_data.tagger_parameters() == ({"bias": {"NN": 1.0}}, {"a": "DT"}, ["NN"])

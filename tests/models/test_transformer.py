"""--model st:NAME"""

import pickle

import numpy as np
import pytest

import stslib
from stslib import StsError
from tests.conftest import EXAMPLE
from tests.fetch import BI_ENCODER, CROSS_ENCODER

pytestmark = pytest.mark.slow  # they need PyTorch

A, B = ["A man sings.", "It rains.", ""], ["A guy is singing.", "The bank is shut.", "Hello."]


def test_a_bi_encoder_from_a_folder_scores_as_its_library_does(sts, tmp_path):
    from sentence_transformers import SentenceTransformer

    theirs = SentenceTransformer(BI_ENCODER, device="cpu")
    theirs.save(str(folder := tmp_path / "saved"))
    model = stslib.load(f"st:{folder}")
    expected = 5 * theirs.similarity_pairwise(*map(theirs.encode, (A[:2], B[:2]))).clip(0, 1)
    ran = sts("score", EXAMPLE, "--model", f"st:{folder}", "-o", tmp_path / "table", "--json")
    assert ran.json["model"] == f"st:{folder} {model.hash}"
    assert stslib.mine([*A, *B], min_score=3, model=model)["sentence2"].tolist() == B[:1]
    sent = pickle.dumps(model)
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    assert (
        "the model was" in sts("score", EXAMPLE, "-m", f"st:{folder}", "-o", tmp_path / "table").err
    )
    folder.rename(tmp_path / "gone")
    np.testing.assert_allclose(pickle.loads(sent).score(A, B), [*expected, np.nan], atol=1e-4)


def test_a_cross_encoder_from_the_hub(sts):
    model = stslib.load(f"st:{CROSS_ENCODER}")
    scores = model.score(A, B)
    assert scores[0] > 4 > 1 > scores[1] and np.isnan(scores[2])
    assert f"{scores[0]:.2f} of 5\n" in str(model.explain(A[0], B[0]))
    with pytest.raises(StsError, match="has no vectors"):
        model.encode(A)
    with pytest.raises(StsError, match="has no intervals"):
        model.score(A, B, intervals=True)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "electra"])
def test_a_cross_encoder_scores_as_its_library_does(kind, tmp_path):
    import torch
    from sentence_transformers import CrossEncoder
    from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

    torch.manual_seed(0)
    tokeniser = AutoTokenizer.from_pretrained(
        BI_ENCODER, local_files_only=True, model_max_length=64
    )
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "initializer_range": 0.3, "num_labels": 1}
    config = AutoConfig.for_model(kind, vocab_size=len(tokeniser), **sizes)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path)
    tokeniser.save_pretrained(tmp_path)
    random = np.random.default_rng(0)
    words = ["a", "dog", "sings", "unbelievably", "Zorblat", "12.5"]
    pairs = [
        sorted(" ".join(random.choice(words, random.integers(1, 40))) for _ in "ab")
        for _ in range(40)
    ]
    expected = 5 * CrossEncoder(str(tmp_path), device="cpu").predict(pairs)
    scores = stslib.load(f"st:{tmp_path}").score(*zip(*pairs, strict=True))
    assert expected.std() > 0.01
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_a_model_that_is_not_there(sts, tmp_path):
    assert "cannot fetch nobody/nothing" in sts("compare", "a", "b", "-m", "st:nobody/nothing").err
    assert "holds no weights" in sts("compare", "a", "b", "-m", f"st:{tmp_path}").err

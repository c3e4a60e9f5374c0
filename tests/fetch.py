"""Fetches what the tests need, once, so that they reach no outside host."""

import stslib
from stslib.engines.spark.delta_jars import add_delta
from stslib.engines.spark.options import Options
from stslib.text import nltk_data

if __name__ == "__main__":
    stslib.load("accurate")
    stslib.load("sri2")
    for corpus in ("wordnet", "wordnet_ic", "lin_thesaurus", "stopwords"):
        nltk_data.locate(f"corpora/{corpus}")
    add_delta(Options([]))

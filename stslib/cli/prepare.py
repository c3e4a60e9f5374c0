"""sts prepare"""

import logging
from typing import Annotated

from typer import Option

from stslib._errors import StsError
from stslib.cli import options

log = logging.getLogger(__name__)


@options.command
def prepare(
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The lexicon's folder.")],
    wikipedia: Annotated[
        str | None,
        Option(
            metavar="PATH",
            help="A pages-articles dump (.xml, .xml.bz2), or Parquet with title, text and links.",
        ),
    ] = None,
    threshold: Annotated[
        float,
        Option(
            min=0.5, max=1, help="Similarities under this become 0. Lower makes far larger tables."
        ),
    ] = 0.9,
    pooling: Annotated[str, Option(help="Over two words' synset pairs: mean or max.")] = "mean",
) -> None:
    """Build the word-similarity tables on Spark. The shipped ones fill in for the rest.

    Example: sts prepare -o lexicon --wikipedia enwiki-latest-pages-articles.xml.bz2
    """
    from stslib import _files, _store
    from stslib.engines.spark.engine import own_spark
    from stslib.engines.spark.prepare import build_lexicon
    from stslib.lexicon.lexicon import lexicon_folder

    if pooling not in ("mean", "max"):
        raise StsError(f"there is no pooling {pooling}. Choose mean or max.")
    if wikipedia and not _files.is_uri(wikipedia) and not _files.exists(wikipedia):
        raise StsError(f"{wikipedia} does not exist. Check the path.")
    _store.check_target(output, "lexicon")
    with own_spark("prepare", delta=False) as engine:
        parts, built_from = build_lexicon(
            engine.spark, wikipedia and _files.absolute(wikipedia), threshold, pooling
        )
    shipped = lexicon_folder()
    copied = {name: shipped[name] for name in shipped if name not in parts}
    _store.write(
        output, "lexicon", {"built_from": built_from | {"copied": sorted(copied)}}, parts | copied
    )
    log.info("Saved to %s, with the shipped %s.", output, ", ".join(copied))

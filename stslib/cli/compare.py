"""sts compare"""

from typing import Annotated

from typer import Argument, Option

from stslib.cli import options


@options.command
def compare(
    a: Annotated[str, Argument(metavar="A", help="A sentence.")],
    b: Annotated[str, Argument(metavar="B", help="Another.")],
    files: Annotated[bool, Option("--files", help="A and B are text files.")] = False,
    model: options.ModelName = "default",
    dataset: options.Dataset = None,
    as_json: options.Json = False,
) -> None:
    """Score one pair, say whether it is a duplicate, and show which words or passages aligned.

    Example: sts compare "A man sings." "A guy is singing."
    """
    from stslib.model import load

    if files:
        from stslib.corpus.formats.documents import read_document

        a, b = map(read_document, (a, b))
    explanation = load(model or "default").explain(a, b, dataset)
    options.show(explanation.to_dict(), str(explanation), as_json)

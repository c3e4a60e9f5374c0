"""Whether a text asks for something, or only states it."""

import numpy as np
import pyarrow as pa

from stslib.text.patterns import has

QUESTION = (
    r"(?i)[?？؟]|^\W*(what|which|how|why)\b|^\W*(whom?|when|where|does|do|is|are|can)\b[^.]*$"
)
_TASK = (
    r"(?i)(^|[\n.:,|]\s*)\W*(please|find|determine|identify|compute|calculate|solve|evaluate|name|"
    r"tell|explain|describe|define|list|give|show|prove|write|state|choose|select|what|how|why)\s"
    r"|__|[请求]|找出|计算|确定"
)
_FULL_STOP = r"[^.]\.\W*$"
_GAP = r"([:：]|\.\.\.|…)\s*$"  # for the reader to fill


def are_questions(texts: pa.Array) -> np.ndarray:
    return has(texts, QUESTION)


def ask(texts: pa.Array) -> np.ndarray:
    """Whether each text asks for something, by a question or by a task."""
    return has(texts, f"({QUESTION})|({_TASK})")


def end_in_a_gap(texts: pa.Array) -> np.ndarray:
    return has(texts, _GAP)


def only_answer(items: pa.Array, passages: pa.Array) -> np.ndarray:
    """The item is a question, and the passage is a whole sentence that asks nothing."""
    return np.asarray(are_questions(items) & has(passages, _FULL_STOP) & ~ask(passages))

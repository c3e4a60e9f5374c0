"""Runs a converted encoder, on the calling thread's core alone."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

_TOKENS = 192  # in a batch, so that its activations stay in the processor's cache


class Runtime:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        import ctranslate2
        from llvmlite.binding import get_host_cpu_features

        has = get_host_cpu_features()
        if all(has.get(f"avx512{part}") for part in ("f", "cd", "vl", "dq", "bw")):
            os.environ.setdefault(
                "CT2_FORCE_CPU_ISA", "AVX512"
            )  # a third faster, but not its default
        streams = {name: io.BytesIO(content) for name, content in files.items()}
        self._encoder = ctranslate2.Encoder(
            "encoder", compute_type="int8", intra_threads=1, files=streams
        )

    def states(self, texts: Sequence[list[int]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some texts' places, with a vector for each of their tokens.

        A batch has texts of one length. Nothing is padded, so no result depends on another text.
        """
        lengths = np.fromiter(map(len, texts), int)
        for length in np.unique(lengths).tolist():
            rows = np.flatnonzero(lengths == length)
            step = max(1, _TOKENS // length)
            for some in np.split(rows, range(step, len(rows), step)):
                found = self._encoder.forward_batch([texts[row] for row in some])
                yield some, np.array(found.last_hidden_state)

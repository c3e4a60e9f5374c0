"""Opens and scans a Delta table without a JVM."""

from typing import Any

import pyarrow as pa

from stslib._errors import StsError


def open_delta(location: str) -> Any:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        return DeltaTable(location)
    except (DeltaError, OSError) as error:
        raise StsError(
            f"cannot open the Delta table {location}: {error}\nCheck the path and its _delta_log."
        ) from None


def scan_delta(location: str, clause: str = "") -> pa.RecordBatchReader:
    """Through deltalake's SQL engine, which honours deletion vectors, unlike its pyarrow reader."""
    from deltalake import QueryBuilder

    return pa.RecordBatchReader.from_stream(
        QueryBuilder().register("t", open_delta(location)).execute(f"select * from t {clause}")
    )

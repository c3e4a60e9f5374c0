"""Local paths and object-store URIs, behind one set of functions."""

import contextlib
import os
import re
import uuid
from functools import cache

from pyarrow import fs

from stslib._errors import StsError


def is_uri(location: str) -> bool:
    if re.match(r"dbfs:/", location):
        path = location.removeprefix("dbfs:").lstrip("/")
        raise StsError(f"stslib cannot open {location}. Give its mounted path: /dbfs/{path}")
    if found := re.match(r"(?!file:)([a-zA-Z][\w+]+):/(?!/)", location):
        raise StsError(f"{location} names no host or bucket. Write it as {found[1]}://HOST/PATH.")
    return bool(re.match(r"[a-zA-Z][\w+]+://", location))


def absolute(location: str) -> str:
    """The one spelling of a place, which also holds on an executor."""
    location = re.sub(r"^file:(//)?", "", location)
    return location.rstrip("/") if is_uri(location) else os.path.realpath(location)


def filesystem(location: str) -> tuple[fs.FileSystem, str]:
    """The store that holds a place, and the place's path in it."""
    location = absolute(location) if location.startswith("file:") else location
    if not is_uri(location):
        return fs.LocalFileSystem(), os.path.abspath(location)
    scheme, _, rest = location.partition("://")
    authority, _, path = rest.partition("/")
    system, root = _store("s3" if scheme == "s3a" else scheme, authority)
    return system, f"{root.rstrip('/')}/{path}".rstrip("/")


@cache
def _store(scheme: str, authority: str) -> tuple[fs.FileSystem, str]:
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    if scheme == "s3" and endpoint:
        region = os.environ.get("AWS_REGION", "us-east-1")
        return fs.S3FileSystem(endpoint_override=endpoint, region=region), authority
    try:
        system, root = fs.FileSystem.from_uri(f"{scheme}://{authority}/")
    except (ValueError, OSError) as error:
        raise StsError(
            f"cannot reach {scheme}://{authority}: {error}\n"
            + (
                "hdfs:// needs Hadoop's libhdfs, with HADOOP_HOME and CLASSPATH set."
                if scheme == "hdfs"
                else "Check the address, and the store's credentials in the environment."
            )
        ) from None
    return system, root


def info(location: str) -> fs.FileInfo:
    system, path = filesystem(location)
    return system.get_file_info(path)


def is_file(location: str) -> bool:
    return bool(info(location).is_file)


def exists(location: str) -> bool:
    return bool(info(location).type != fs.FileType.NotFound)


def check_not_in_a_table(output: str) -> None:
    """VACUUM deletes every file in a Delta table's folder that the table's log does not list."""
    folder = absolute(output)
    while (folder := folder.rpartition("/")[0]) and not folder.endswith(":/"):
        with contextlib.suppress(OSError):  # the user may have no right to look there
            if children(f"{folder}/_delta_log"):
                raise StsError(
                    f"{output} is inside the Delta table {folder}, where VACUUM would delete it. "
                    "Choose a place outside it."
                )


def children(location: str, recursive: bool = False) -> list[fs.FileInfo]:
    """What a folder holds, by name. Nothing, if there is no such folder."""
    system, path = filesystem(location)
    if system.get_file_info(path).type != fs.FileType.Directory:
        return []
    found = system.get_file_info(fs.FileSelector(path, recursive=recursive))
    return sorted(found, key=lambda child: child.path)


def read_bytes(location: str) -> bytes:
    system, path = filesystem(location)
    with system.open_input_file(path) as file:
        return bytes(file.read())


def write_bytes(location: str, data: bytes) -> None:
    """Whole or not at all: a store's upload is that by nature, and a local file is renamed."""
    system, path = filesystem(location)
    make_folder(location.rpartition("/")[0] if is_uri(location) else os.path.dirname(path))
    staged = path if is_uri(location) else f"{path}.{uuid.uuid4().hex}.partial"
    with system.open_output_stream(staged, compression=None) as file:
        file.write(data)
    if staged != path:
        system.move(staged, path)


def make_folder(location: str) -> None:
    system, path = filesystem(location)
    if system.type_name not in ("s3", "gcs"):  # these have no folders to make
        system.create_dir(path)


def remove(location: str) -> None:
    """Removes a file or a folder, if it is there."""
    system, path = filesystem(location)
    found = system.get_file_info(path)
    if found.is_file:
        system.delete_file(path)
    elif found.type == fs.FileType.Directory:
        system.delete_dir(path)

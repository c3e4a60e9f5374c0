"""Where the package keeps its shipped data, and where it caches what it fetches or compiles."""

import getpass
import os
import tempfile
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parent
SHIPPED = PACKAGE / "data"
# A wheel carries conf/ inside the package. A checkout has it alongside.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"


def cache_folder(*names: str) -> Path:
    """A writable folder under STSLIB_CACHE, the user's cache or, failing those, the temp folder."""
    root = os.environ.get("STSLIB_CACHE") or platformdirs.user_cache_dir("stslib")
    folder = Path(root).absolute().joinpath(*names)
    if _is_usable(folder):
        return folder
    return _private_temp_folder(*names)


def _is_usable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _private_temp_folder(*names: str) -> Path:
    """Compiled code is loaded from here, so nobody else may have made or be able to write it."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    root = Path(tempfile.gettempdir(), f"stslib-{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    found = root.lstat()
    if isinstance(user, int) and (found.st_uid != user or found.st_mode & 0o077):
        root = Path(tempfile.mkdtemp(prefix="stslib-"))
    folder = root.joinpath(*names)
    folder.mkdir(parents=True, exist_ok=True)
    return folder

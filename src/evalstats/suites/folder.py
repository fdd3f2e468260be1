"""Changes several files of a folder as one step.

The new files are written into a folder of drafts, and renaming that folder is the step that counts. They are then moved
out of it, and until then readers find them there. So a writer that is killed at any point leaves the old files or the
new, and the next one finishes its work or throws its drafts away.
"""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

_DRAFTS, _DECIDED = ".evalstats-drafts", ".evalstats-saved"
# Ends the name of an empty draft that stands for a file to remove.
_REMOVED = ".removed"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The folder itself is the lock, so there is none to leave behind. Windows can't lock a folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def paths_in(folder: Path) -> dict[str, Path]:
    """Where each file is, by the name that it has or is about to get."""
    paths = {path.name: path for path in folder.iterdir() if path.name not in (_DRAFTS, _DECIDED)}
    for path in (folder / _DECIDED).glob("*"):
        paths[path.name] = path
    return {name: path for name, path in paths.items() if not name.endswith(_REMOVED) and name + _REMOVED not in paths}


def replace_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """None removes a file. The caller holds the lock."""
    _finish(folder)
    if not files:
        return
    try:
        (folder / _DRAFTS).mkdir()
        for name, data in files.items():
            with open(folder / _DRAFTS / (name + _REMOVED if data is None else name), "xb") as file:
                file.write(data or b"")
                file.flush()
                os.fsync(file.fileno())
        os.replace(folder / _DRAFTS, folder / _DECIDED)
    finally:
        shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
    _finish(folder)


def _finish(folder: Path) -> None:
    shutil.rmtree(folder / _DRAFTS, ignore_errors=True)
    if not (decided := folder / _DECIDED).is_dir():
        return
    # Removals first: where letter case doesn't count, a new name may be an old one.
    for path in sorted(decided.iterdir(), key=lambda path: not path.name.endswith(_REMOVED)):
        if path.name.endswith(_REMOVED):
            (folder / path.name.removesuffix(_REMOVED)).unlink(missing_ok=True)
            path.unlink()
        else:
            os.replace(path, folder / path.name)
    decided.rmdir()

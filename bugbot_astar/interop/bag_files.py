"""Opens ROS 1 and ROS 2 bags with no ROS installed, through the optional `rosbags` package."""

from __future__ import annotations

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

REPAIRS = {".bag": "rosbag reindex", ".mcap": "mcap recover", ".db3": "sqlite3 FILE .recover"}
"""Each kind of file that holds messages, and the command that may mend a cut-off one."""
SIGNATURES = {".bag": b"#ROSBAG", ".mcap": b"\x89MCAP", ".db3": b"SQLite"}
METADATA = "metadata.yaml"
KINDS = "a ROS 2 bag's folder, a .mcap, .db3 or .bag file, or a .zip of one"


@contextmanager
def open_bag(path: Path) -> Iterator[Any]:
    """Yield an open `rosbags` reader. Raises a ValueError that says why there is none."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise ValueError(
            "Reading a recording needs one more package: pip install rosbags"
        ) from None
    if not path.exists():
        raise ValueError(f"There is no file or folder {str(path)!r}. Give {KINDS}.")
    with ExitStack() as stack:
        found = path
        if path.suffix.lower() == ".zip":
            found = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            _unpack(path, found)
        parts = _parts_of(found, path)
        try:
            # Bags from before Iron do not describe their messages.
            types = get_typestore(Stores.ROS2_HUMBLE)
            reader = stack.enter_context(AnyReader(parts, default_typestore=types))
        except Exception as error:  # Each format and each decompressor has errors of its own.
            raise ValueError(_why_unreadable(parts, path, error)) from None
        yield reader


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise ValueError(f"{archive} cannot be unpacked, and may be cut off: {error}.") from None


def _parts_of(found: Path, given: Path) -> list[Path]:
    """The folder or the files of the one bag that is at `found`, or somewhere in it."""
    if found.name == METADATA:
        return [found.parent]
    if not found.is_dir():
        if found.name.endswith(".bag.active"):
            raise ValueError(
                f"{given} was cut off while it was recorded. Run 'rosbag reindex' on it, and take "
                "'.active' off its name."
            )
        if found.suffix not in REPAIRS:
            raise ValueError(f"{given} is not a recording. Give {KINDS}.")
        return [found]
    if _has_metadata(found):
        return [found]
    bags: dict[Path, list[Path]] = {}
    for file in sorted(found.rglob("*")):
        if file.name.startswith("."):  # A zip from macOS has a hidden twin of each file.
            continue
        if file.name == METADATA and _has_metadata(file.parent):
            bags[file.parent] = [file.parent]
        elif file.suffix == ".bag":
            bags[file] = [file]
        elif file.suffix in REPAIRS and not _has_metadata(file.parent):
            bags.setdefault(file.parent, []).append(file)  # A killed recorder writes no metadata.
    if not bags:
        raise ValueError(f"There is no recording in {given}. Give {KINDS}.")
    if len(bags) > 1:
        shown = (parts[0] if bag == found else bag for bag, parts in list(bags.items())[:8])
        names = ", ".join(str(each.relative_to(found)) for each in shown)
        raise ValueError(f"{given} holds {len(bags)} recordings. Give one of them: {names}.")
    return bags.popitem()[1]


def _has_metadata(folder: Path) -> bool:
    return (folder / METADATA).is_file() and (folder / METADATA).stat().st_size > 0


def _why_unreadable(parts: list[Path], given: Path, error: Exception) -> str:
    detail = str(error).strip().rstrip(".").partition("\n")[0] or type(error).__name__
    files = sorted(parts[0].iterdir()) if parts[0].is_dir() else parts
    if not (files := [file for file in files if file.suffix in REPAIRS]):
        return f"{given} cannot be read ({detail})."
    last = files[-1]
    try:
        with last.open("rb") as opened:
            first_bytes = opened.read(8)
    except OSError as refusal:
        return f"{given} cannot be read: {refusal.strerror}."
    if not first_bytes:
        return f"{given} is empty: the recorder was stopped before it wrote anything."
    if not first_bytes.startswith(SIGNATURES[last.suffix]):
        return f"{given} is not a recording, though it is named like one."
    return (
        f"{given} is cut off or damaged ({detail}). Copy it again or, if the recorder was killed, "
        f"mend it with '{REPAIRS[last.suffix]}'."
    )

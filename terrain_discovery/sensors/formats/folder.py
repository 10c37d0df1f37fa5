"""Which files make up a bag, and how each is opened."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import zstandard

from ...errors import InputError
from .base import BagFile

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
BAG_SUFFIX = re.compile(r"\.(mcap|db3|bag|bag\.active)(\.zstd?)?$")
_MAX_METADATA_BYTES = 4 * 2**20
_WANTED = "Give a ROS 2 bag folder, or a .mcap, .db3 or ROS 1 .bag file."


class Contents(NamedTuple):
    files: list[Path]
    declared: int  # the number of messages, by metadata.yaml
    problems: list[str]


def list_files(path: Path) -> Contents:
    """metadata.yaml is only a witness: what the files themselves hold is what gets read."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_WANTED}")
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return Contents([path], 0, [])
    found = [file for file in path.iterdir() if BAG_SUFFIX.search(file.name) and file.is_file()]
    # Where a file is there both ways, its compression was interrupted.
    files = {_plain(file.name): file for file in sorted(found, reverse=True) if file.name[0] != "."}
    if not files:
        inside = sorted(file.parent for file in path.glob("*/metadata.yaml"))
        cure = f"Give the bags inside it, such as {inside[0]}." if inside else _WANTED
        raise InputError(f"{path} holds no bag file. {cure}")
    listed, declared, problems = _read_metadata(path / "metadata.yaml")
    if missing := [name for name in listed if name not in files]:
        problems.append(f"metadata.yaml lists files that are missing: {', '.join(missing)}.")
    # A recorder that died may have begun more parts than it listed. Other files are not its own.
    series = {_series(name) for name in listed if name in files}
    if others := sorted(name for name in files if series and _series(name) not in series):
        problems.append(f"Not read, as metadata.yaml does not list them: {', '.join(others)}.")
    names = sorted(files.keys() - others, key=_natural)
    return Contents([files[name] for name in names], declared, problems)


def _plain(name: str) -> str:
    return re.sub(r"\.zstd?$", "", name)


def _series(name: str) -> str:
    return re.sub(r"_\d+(?=\.\w+$)", "", name)


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _read_metadata(path: Path) -> tuple[list[str], int, list[str]]:
    if not path.is_file():
        return [], 0, []
    from ruamel.yaml import YAML, YAMLError

    try:
        with open(path, "rb") as file:
            content = YAML(typ="base").load(file.read(_MAX_METADATA_BYTES))
        facts = content["rosbag2_bagfile_information"]
        listed = [_plain(Path(name).name) for name in facts["relative_file_paths"]]
        return listed, int(facts["message_count"]), []
    except (YAMLError, LookupError, TypeError, ValueError, RecursionError):
        return [], 0, ["metadata.yaml is damaged, so the files are read without it."]


def open_file(path: Path, stack: ExitStack) -> BagFile:
    """Open by content, whatever the name. Each kind's library is imported only if it is needed."""
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. {_WANTED}")
    with open(path, "rb") as file:
        magic = file.read(16)
    if magic.startswith(ZSTD_MAGIC):
        return open_file(_decompress(path, stack), stack)
    if magic.startswith(b"\x89MCAP"):
        from .mcap_file import McapFile

        return McapFile(path, stack)
    if magic.startswith(b"SQLite format 3"):
        from .sqlite_file import SqliteFile

        return SqliteFile(path, stack)
    if magic.startswith(b"#ROSBAG"):
        from .ros1_file import Ros1File

        return Ros1File(path, stack)
    raise InputError(f"{path.name} is {'not a bag' if magic else 'empty'}. {_WANTED}")


def _decompress(path: Path, stack: ExitStack) -> Path:
    plain = Path(stack.enter_context(TemporaryDirectory()), _plain(path.name))
    try:
        with open(path, "rb") as source, open(plain, "wb") as target:
            zstandard.ZstdDecompressor().copy_stream(source, target)
    except zstandard.ZstdError:
        pass  # what came before the damage is read as a file cut short, and reported as one
    except OSError as error:
        raise InputError(
            f"Cannot unpack {path} into {plain.parent}: {error.strerror}. "
            "Set TMPDIR to a folder with room for it."
        ) from error
    return plain

"""Files that are either whole or untouched, and the archive format of models."""

import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np

from .errors import InputError

MAX_MODEL_BYTES = 256 * 2**20


class OtherModel(InputError):
    """A sound model of another kind or a later format, which nothing here may replace."""


@contextmanager
def atomic_file(path: Path, mode: str = "wb", **open_options: Any) -> Iterator[IO[Any]]:
    """Open a file that replaces `path` only once all of it is on disk."""
    path = Path(path).resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, mode, **open_options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def free_name(path: Path) -> Path:
    """A name beside a file under which it can be kept."""
    names = (path.with_name(f"{path.stem}.kept{n or ''}{path.suffix}") for n in count())
    return next(name for name in names if not os.path.lexists(name))


def set_aside(path: Path) -> Path:
    return path.rename(free_name(path))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_file(path, "w", encoding="utf-8") as file:
        json.dump(content, file, indent=2, ensure_ascii=False, allow_nan=False)
        file.write("\n")


def save_archive(
    path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    """Write arrays and a JSON header as an .npz file with no pickle in it."""
    text = json.dumps({"kind": kind, "format_version": version, **header})
    with atomic_file(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def open_archive(
    path: Path, kind: str, version: int, max_bytes: int = MAX_MODEL_BYTES
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Give the header and arrays. A missing or misshapen entry in the block counts as damage."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder, but the .npz file of a {kind} is needed here.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > max_bytes:
                raise InputError(f"{path} is over the {max_bytes >> 20} MiB limit for a {kind}.")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != kind:
            raise OtherModel(f"{path} is a {header['kind']}, but a {kind} is needed here.")
        if header["format_version"] > version:
            raise OtherModel(
                f"{path} has format {header['format_version']}, and this release reads up to "
                f"{version}. Upgrade terrain_discovery."
            )
        yield header, arrays
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the {kind} {path}: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path} is damaged or is not a {kind} ({error}). Restore it, or learn it again."
        ) from error

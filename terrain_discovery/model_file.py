"""A model on disk, and the one that it replaced."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import InputError
from .storage import OtherModel, atomic_file, set_aside


def resolve_model_path(model_path: str, namespace: str, default_name: str) -> Path:
    """Each namespace has its own default, so that two robots on one computer share no model."""
    if model_path:
        path = Path(model_path).expanduser()
        return path / default_name if os.path.isdir(path) else path
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    return home / "terrain_discovery" / namespace.strip("/") / default_name


class ModelFile:
    def __init__(self, path: Path, read: Callable[[Path], Any]) -> None:
        self.path = path
        self.previous_path = path.with_name(f"{path.stem}.previous{path.suffix}")
        self.problem = ""
        self._read = read
        self._written = 0

    def load(self) -> Any:
        """The model, or the one before it if it is unreadable, or None. See `problem` for why."""
        if not os.path.exists(self.path):
            return None
        try:
            return self._read(self.path)
        except OtherModel as error:
            raise InputError(f"{error} Set model_path to another file.") from error
        except InputError as error:
            self.problem = str(error)
        try:
            model = self._read(self.previous_path)
        except InputError:
            return None
        self.problem += f" Using {self.previous_path} instead."
        return model

    def save(self, model: Any) -> Any:
        """Gives the model replaced, if any. Cut short at any time, it leaves one or the other."""
        replaced = None
        if self.path.is_file():
            try:
                replaced = self._read(self.path)
            except InputError as error:  # it must not push out the last good model
                logging.getLogger(__name__).warning(f"{error} It is now {set_aside(self.path)}.")
            else:
                with atomic_file(self.previous_path) as copy:
                    copy.write(self.path.read_bytes())
        model.save(self.path)
        self.problem = ""
        return replaced

    def was_rewritten(self) -> bool:
        """Since the last call."""
        before = self._written
        with suppress(OSError):
            self._written = self.path.stat().st_mtime_ns
        return self._written != before

    def make(self, train: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
        """Save what `train` returns. Gives that, and what kept it from being saved, if anything."""
        model = train(*arguments)
        try:
            self.save(model)
        except (InputError, OSError) as error:
            return model, str(error)
        return model, ""

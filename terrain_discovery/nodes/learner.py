"""The life of a node's model: loaded, buffered for, then trained and saved in another process."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..config import NodeSettings
from ..errors import InputError
from ..model_file import ModelFile, resolve_model_path
from ..record_buffer import RecordBuffer
from .base import BaseNode
from .diagnostics import ERROR, OK, WARN
from .worker import Worker


class Learner:
    """Keeps `model` and `buffer` for a node, and reports on both and on training."""

    def __init__(
        self,
        node: BaseNode,
        *,
        default_name: str,
        read: Callable[[Path], Any],
        capacity: int,
        service: str,
        on_model: Callable[[Any], None],
    ) -> None:
        """`service` is the one that starts training; `on_model` hears of each trained model."""
        given = node.settings(NodeSettings).model_path
        self.file = ModelFile(resolve_model_path(given, node.get_namespace(), default_name), read)
        self.model = self.file.load()
        path = self.file.path
        self.buffer = RecordBuffer(path.with_name(f"{path.stem}.buffer"), capacity)
        self._diagnostics = node.diagnostics
        self._service = service
        self._on_model = on_model
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._worker = Worker()
        self._job: Future[Any] | None = None
        node.cleanup.callback(self._close)
        node.every(0.1, self._review)
        if self.model is not None and not self.file.problem:
            node.get_logger().info(f"Loaded {path}.")
        self._diagnostics.report("training", OK, "No training so far.")

    @property
    def is_training(self) -> bool:
        return self._job is not None

    def train(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Start `function(*arguments)`, which returns the new model, in another process."""
        if self.is_training:
            raise InputError("Training is already running. Its outcome will be on /diagnostics.")
        self._job = self._thread.submit(self._worker.call, self.file.make, function, *arguments)
        self._diagnostics.report("training", OK, "Training is running.")

    def _review(self) -> None:
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._finish(job)
        report = self._diagnostics.report
        if self.file.problem:
            report("model", ERROR, self.file.problem)
        elif self.model is None:
            cure = f"Move about, then call {self._service}."
            report("model", WARN, f"There is no model at {self.file.path} yet. {cure}")
        else:
            report("model", OK, f"Using the model {self.file.path}.")
        buffer = self.buffer
        if buffer.save_error:
            level, text = WARN, f"{buffer.save_error} It is kept in memory only."
        elif buffer.dropped:
            level, text = OK, f"The buffer is full at {buffer.capacity}: dropping the oldest."
        else:
            level, text = OK, f"Buffering to {buffer.path}."
        report("buffer", level, text, held=len(buffer), dropped=buffer.dropped)

    def _finish(self, job: Future[Any]) -> None:
        try:
            self.model, unsaved = job.result()
        except (InputError, OSError) as error:
            self._diagnostics.report("training", ERROR, f"Training failed. {error}")
        else:
            self.file.problem = unsaved and (
                f"The new model is in use, but could not be saved to {self.file.path} ({unsaved}). "
                f"Once that can be written, call {self._service} again."
            )
            self._on_model(self.model)
            self._diagnostics.report("training", OK, "Training finished.")

    def _close(self) -> None:
        self._worker.kill()
        self._thread.shutdown()
        self.buffer.close()

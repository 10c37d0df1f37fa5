"""Calls a function in a process of its own, which ends when its parent does. Imports no ROS."""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import QueueHandler
from types import SimpleNamespace
from typing import IO, Any, cast

from ..errors import InputError


class Worker:
    """`call` blocks, so it belongs in a thread; `kill` may come from any other."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._killed = False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # The child inherits this thread's mask, so a Ctrl-C for the whole group never reaches it.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        process = self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(sys.path),
                # One thread, which leaves the other cores to the robot.
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
            },
        )
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), process:
            if self._killed:
                process.kill()
            pickle.dump((function, arguments), requests)
            requests.flush()
            while isinstance(reply := pickle.load(replies), logging.LogRecord):
                logging.getLogger(reply.name).handle(reply)
            if isinstance(reply, InputError):
                raise reply
            return reply
        raise InputError(
            f"Its process ended with status {process.wait()}. Check the log and the free memory."
        )

    def kill(self) -> None:
        self._killed = True
        if self._process:
            self._process.kill()


def _serve() -> None:
    os.nice(19)  # labels come first
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not corrupt a reply

    def reply(content: Any) -> None:
        pickle.dump(content, replies)
        replies.flush()

    library = logging.getLogger("terrain_discovery")
    library.setLevel(logging.INFO)
    library.addHandler(QueueHandler(cast(queue.Queue, SimpleNamespace(put_nowait=reply))))
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):  # the parent is gone
        function, arguments = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        try:
            reply(function(*arguments))
        except InputError as error:
            reply(error)
    os._exit(0)


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    _serve()

"""Keeps BLAS on one thread during a fit.

The matrices are thin, and numpy and scipy each bring a pool of spinning threads. Left alone, the
pools fight over the cores, and a fit takes several times longer.
"""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any


def one_blas_thread() -> AbstractContextManager[Any]:
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # the controller only sees libraries that are already loaded
    return ThreadpoolController()

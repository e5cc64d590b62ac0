"""How hot loops are compiled and spread over the cores."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from itertools import islice
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from saltus.basics.arrays import Array

BATCH_ROWS = 2**18  # fixed, so that results do not depend on the number of cores
FEW_ROWS = 2**16  # on which threads cost more than they save
_blas_lock = threading.RLock()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first call, and keep the code on disk where that is possible.

    Kernels are serial and release the GIL: Numba's own thread pools either die in a fork or
    abort when called from several threads. Its cache notices changes in one file only, so a
    kernel calls no kernel and reads no constant from another module.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # nowhere to write: a read-only install and home
        return cast(F, numba.njit(function, **options))


class Lock:
    """A lock that an object may hold and still be copied or pickled: a copy gets a new one."""

    def __init__(self) -> None:
        self.held = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """A contiguous, read-only view or copy, so that each kernel is compiled for one signature."""
    view = np.ascontiguousarray(values, dtype).view()
    view.setflags(write=False)
    return view


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on all cores, in order, reading only a little ahead so that memory stays bounded.

    The pool lives for one call, which makes it safe to fork between calls.
    """
    if isinstance(items, list) and len(items) == 1:
        yield function(items[0])
        return
    threads = numba.config.NUMBA_NUM_THREADS
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items, buffersize=2 * threads)


def map_batches[R](function: Callable[[slice], R], length: int) -> Iterator[R]:
    """Apply `function` to consecutive slices that cover `length` rows, on all cores, in order."""
    batches = [slice(start, start + BATCH_ROWS) for start in range(0, length, BATCH_ROWS)]
    return in_threads(function, batches) if len(batches) > 1 else map(function, batches)


@contextmanager
def serial_blas() -> Iterator[None]:
    """On small matrices its own threads only spin, badly on a busy machine, and vary the sums."""
    with _blas_lock, _blas().limit(limits=1, user_api="blas"):  # the limit is the whole process's
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def read_ahead[T](items: Iterator[T]) -> Iterator[T]:
    """The same items, each made in another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:

        def fetch() -> Future[list[T]]:
            return pool.submit(copy_context().run, lambda: list(islice(items, 1)))

        coming = fetch()
        while found := coming.result():
            coming = fetch()
            yield found[0]

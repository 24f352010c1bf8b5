"""Shares scenarios among processes that inherit the cluster by forking, so that nothing is copied to them."""

import gc
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from kubeplace import progress

T = TypeVar("T")
R = TypeVar("R")

_WORTH_FORKING, _LARGEST_BATCH = 200, 100
_work: list[Callable[[int], Any]] = []


def in_parallel(function: Callable[[T], R], items: Sequence[T], processes: int, doing: str) -> Iterator[R]:
    """`map`, with the same results in the same order. Only on Linux is forking safe enough to use."""
    if processes < 2 or len(items) < _WORTH_FORKING or sys.platform != "linux":
        yield from map(function, progress.counted(items, doing))
        return
    from concurrent.futures import ProcessPoolExecutor, wait
    from multiprocessing import get_context

    _work.append(lambda index: function(items[index]))
    gc.freeze()  # Or each child's collector would write to, and so copy, every page.
    # Ctrl-C reaches the workers too, and each would print a traceback. The parent stops them.
    pool = ProcessPoolExecutor(processes, get_context("fork"), signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        batches = {pool.submit(_batch, indexes): len(indexes) for indexes in _batches(len(items))}

        def so_far() -> str:
            return f"{doing}, {sum(size for batch, size in batches.items() if batch.done()):,} of {len(items):,}"

        with progress.stage(so_far):
            for batch in batches:
                while wait([batch], timeout=0.2).not_done:
                    progress.tick()
                progress.tick()
                yield from batch.result()
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()
        _work.pop()


def _batches(total: int) -> Iterator[range]:
    """The first items take the longest, so each of them is a batch."""
    start = 0
    while start < total:
        yield (batch := range(start, min(start + 1 + start // 16, start + _LARGEST_BATCH, total)))
        start = batch.stop


def _batch(indexes: range) -> list[Any]:
    return [_work[-1](index) for index in indexes]

"""Lets requests share a trip to the database, which costs about the same for many events as for one."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Batches(Generic[Item]):
    """No item waits for company. A batch is whatever came while the one before it was being done.

    `work` must do all of a batch or none of it. If it raises one of `one_by_one_after`, each item is tried alone.
    """

    def __init__(self, work: Callable[[Sequence[Item]], None], *one_by_one_after: type[Exception]) -> None:
        self._work, self._one_by_one_after = work, one_by_one_after
        self._thread = ThreadPoolExecutor(1, "lineage-auth-batches")
        self._waiting: list[tuple[Item, asyncio.Future[Exception | None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def do(self, item: Item) -> None:
        """Raises what `work` raised for this item."""
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((item, done))
        self._task = self._task or asyncio.create_task(self._do_all())
        if error := await done:
            raise error

    async def _do_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            errors = await asyncio.wrap_future(self._thread.submit(self._try, [item for item, _ in batch]))
            for (_, done), error in zip(batch, errors, strict=True):
                if not done.cancelled():
                    done.set_result(error)
        self._task = None

    def _try(self, items: Sequence[Item]) -> list[Exception | None]:
        try:
            self._work(items)
        except Exception as error:
            if len(items) > 1 and isinstance(error, self._one_by_one_after):
                return [self._try([item])[0] for item in items]
            return [error] * len(items)
        return [None] * len(items)

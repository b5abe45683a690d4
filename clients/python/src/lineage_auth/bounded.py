"""A hard time limit on blocking work.

Socket timeouts are not enough: they do not cover DNS, and a dripping reply resets them. So the work
runs in a thread while the caller waits. When time is up its socket is shut, which ends the thread.
A thread that is still resolving a name or connecting ends after that, without sending.
"""

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class _Call(threading.Thread, Generic[T]):
    result: T
    error: BaseException | None = None
    sock: socket.socket | None = None
    abandoned = False

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(name="lineage-auth", daemon=True)
        self._work = work

    def run(self) -> None:
        try:
            self.result = self._work()
        except BaseException as error:
            self.error = error

    def abandon(self) -> None:
        self.abandoned = True
        if self.sock:
            with contextlib.suppress(OSError):
                # Not SSLSocket.shutdown, which first switches the socket to plain text.
                socket.socket.shutdown(self.sock, socket.SHUT_RDWR)
            self.join(0.05)


def within(seconds: float, work: Callable[[], T]) -> T:
    """The result of `work`, or TimeoutError after `seconds`."""
    if seconds <= 0:
        raise TimeoutError
    call = _Call(work)
    call.start()
    try:
        call.join(seconds)
    finally:
        if call.is_alive():
            call.abandon()
    if call.abandoned:
        raise TimeoutError
    if call.error:
        raise call.error
    return call.result


def watch(sock: socket.socket) -> None:
    """Names the socket that the current work is about to use."""
    call = threading.current_thread()
    if isinstance(call, _Call):
        call.sock = getattr(sock, "socket", sock)  # TLS inside TLS wraps the real one
        if call.abandoned:
            raise TimeoutError

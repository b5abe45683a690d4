"""Puts a changed config to use while the gateway runs."""

import hashlib
from pathlib import Path

from lineage_auth.core.errors import LineageAuthError, describe_bug, log
from lineage_auth.core.wakeup import Wakeup
from lineage_auth.gateway import snapshot
from lineage_auth.gateway.app import Gateway
from lineage_auth.gateway.config import reading
from lineage_auth.gateway.config.faults import Faults
from lineage_auth.gateway.snapshot import Snapshot

LOOK_SECONDS = 0.5


class ConfigFiles:
    """The config file, and the TLS files that it named when it was last read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tls_files: list[str] = []
        self._loaded: list[bytes | None] = []
        self._last_seen: list[bytes | None] = []

    def load(self, previous: Snapshot | None = None, *, strict: bool = False) -> Snapshot:
        # Each digest is taken before its file is used, so that no change can slip in between.
        self._loaded = self._digests()
        faults = Faults(strict=strict)
        config = reading.read(self._path, faults)
        self._tls_files = [config.tls.cert, config.tls.key] if config.tls else []
        self._loaded[1:] = [_digest(path) for path in self._tls_files]
        return snapshot.build(config, faults, previous)

    def have_changed(self) -> bool:
        """True only once two looks in a row agree, since half of a config could be valid and admit too much."""
        before, self._last_seen = self._last_seen, self._digests()
        return self._last_seen == before and self._last_seen != self._loaded

    def _digests(self) -> list[bytes | None]:
        return [_digest(path) for path in (str(self._path), *self._tls_files)]


class Reloader:
    """`ask` and `stop` may be called from any thread, and from a signal handler."""

    def __init__(self, files: ConfigFiles, gateway: Gateway) -> None:
        self._files = files
        self._gateway = gateway
        self._asked = Wakeup()
        self._stopped = False

    def ask(self) -> None:
        self._asked.wake()

    def stop(self) -> None:
        self._stopped = True
        self.ask()

    def run(self) -> None:
        while not self._stopped:
            if (self._asked.wait(LOOK_SECONDS) or self._files.have_changed()) and not self._stopped:
                self._reload()

    def _reload(self) -> None:
        old = self._gateway.snapshot
        try:
            new = self._files.load(old)
            if new.forwarder.database and new.config.database:
                new.forwarder.database.read_from(new.config.database)
            if new.forwarder is not old.forwarder:
                new.forwarder.try_credential()
                new.forwarder.take_over()
        except Exception as error:
            faults = str(error) if isinstance(error, LineageAuthError) else describe_bug(error)
            for fault in faults.splitlines():
                log.error("The config was not reloaded, and the old one stays in use: %s", fault)
            self._gateway.metrics.count_reload(ok=False)
            return
        self._gateway.metrics.expect(source.name for source in new.config.sources)
        self._gateway.snapshot = new
        log.info("The config was reloaded. It has %d source(s).", len(new.config.sources))
        self._gateway.metrics.count_reload(ok=True)


def _digest(path: str) -> bytes | None:
    """By content, since Kubernetes and `cp -p` replace a file without a later time."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except (OSError, ValueError):
        return None

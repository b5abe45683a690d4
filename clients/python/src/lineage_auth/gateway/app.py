"""The routes. A request's whole way through the gateway is in `Gateway._handle`."""

import asyncio
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from lineage_auth.core.errors import LineageAuthError, UnavailableError, log, sanitize
from lineage_auth.gateway.admission import Body, Judged, admit, judge_names, judge_run_ids
from lineage_auth.gateway.batches import Batches
from lineage_auth.gateway.config.model import Source
from lineage_auth.gateway.http import answers
from lineage_auth.gateway.http.body import SMALL_BODY, Bodies
from lineage_auth.gateway.observe import request_log
from lineage_auth.gateway.observe.metrics import Metrics
from lineage_auth.gateway.observe.request_log import RequestRecord
from lineage_auth.gateway.refusals import RefusalError
from lineage_auth.gateway.runs.table import Runs
from lineage_auth.gateway.snapshot import Snapshot
from lineage_auth.gateway.upstream.forwarding import Result, cannot_store

_HEALTH = "/healthz"
_METHODS = {"/api/v1/lineage": ["POST"], "/api/v1/lineage/batch": ["POST"], _HEALTH: ["GET", "HEAD"]}
_ONLY_LINEAGE = "The gateway takes only a POST to /api/v1/lineage or /api/v1/lineage/batch. Check url and endpoint."


class Gateway:
    """An ASGI application. Assigning to `snapshot` changes the config of the requests that begin afterwards."""

    def __init__(self, snapshot: Snapshot, runs: Runs) -> None:
        self.snapshot = snapshot
        self.metrics = Metrics(lambda: self.snapshot.forwarder)
        self.metrics.expect(source.name for source in snapshot.config.sources)
        self._runs = runs
        self._bodies = Bodies()
        # A wait for PostgreSQL needs a thread. SQLite answers in less time than the change of thread would take.
        self._has_database = bool(snapshot.config.database)
        self._claims = Batches[Body](lambda bodies: judge_run_ids(runs, bodies), RefusalError)
        self._ends = Batches(self._record_ends)
        # Parsing a large body takes time and memory, so those are parsed aside, and one at a time.
        self._parser = ThreadPoolExecutor(1, "lineage-auth-parser")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._answer(Request(scope, receive))
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        path = request.scope["path"]
        record = RequestRecord(request.scope.get("client"))
        if path not in _METHODS:
            return self._refuse(record, RefusalError("not_found", _ONLY_LINEAGE))
        if request.method not in _METHODS[path]:
            response = self._refuse(record, RefusalError("method_not_allowed", _ONLY_LINEAGE))
            response.headers["Allow"] = _METHODS[path][0]
            return response
        if path == _HEALTH:
            return JSONResponse({"ok": True})
        try:
            response = await self._handle(request, record)
        except RefusalError as refusal:
            return self._refuse(record, refusal)
        except UnavailableError as error:
            return self._refuse(record, cannot_store(error))
        except Exception as error:
            detail = str(sanitize("The gateway", error))  # a traceback could quote a token
            return self._refuse(record, RefusalError("unavailable", "The gateway failed. See its log.", detail=detail))
        self._observe(record)
        return response

    async def _handle(self, request: Request, record: RequestRecord) -> Response:
        snapshot = self.snapshot
        caller = await snapshot.callers.identify(request.headers.getlist("authorization"))
        record.caller = caller.name

        async with self._bodies.read(request, caller.name, snapshot.config.max_body) as body:
            _, events, is_array = await self._admit(snapshot, caller, body)
            record.subjects = [event.subject for event in events]
            parcels = [(event.parcel, event.source.name) for event in events if not event.stopped_as]
            hung_up = asyncio.ensure_future(request.receive())  # after the body, nothing else can come
            try:
                sent = await snapshot.forwarder.forward(parcels, hung_up.done)
            finally:
                hung_up.cancel()

        results, ends = _results(events, sent)
        if ends and self._has_database:
            await self._ends.do(ends)
        elif ends:
            self._record_ends([ends])
        for event, result in zip(events, results, strict=True):
            self.metrics.count_event(event.source.name, result.outcome)
        record.forwarded(results)
        if is_array:
            return answers.batch(results)
        if failure := results[0].failure:
            raise failure
        return answers.probe(events[0].source.name) if events[0].stopped_as == "probe" else Response()

    async def _admit(self, snapshot: Snapshot, caller: Source, data: bytearray) -> Body:
        if len(data) > SMALL_BODY:
            return await asyncio.wrap_future(self._parser.submit(self._admit_alone, snapshot, caller, data))
        if not self._has_database:
            return self._admit_alone(snapshot, caller, data)
        body = judge_names(snapshot, caller, data)
        await self._claims.do(body)
        self._report_findings(body.events)
        return body

    def _admit_alone(self, snapshot: Snapshot, caller: Source, data: bytearray) -> Body:
        try:
            body = admit(snapshot, self._runs, caller, data)
        except RefusalError as refusal:
            # Its frames hold the parsed body, which must be freed before the next one is parsed.
            traceback.clear_frames(refusal.__traceback__)
            raise
        self._report_findings(body.events)
        return body

    def _report_findings(self, events: list[Judged]) -> None:
        request_log.write_findings(events)
        for event in events:
            if event.violations or event.drops:
                self.metrics.count_findings(event.source.name, event.violations, event.drops)
                event.violations, event.drops = [], []  # they can outweigh the body, and the backend may be slow

    def _record_ends(self, batch: Sequence[dict[bytes, float]]) -> None:
        try:
            self._runs.end(end for ends in batch for end in ends.items())
        except LineageAuthError as error:  # the events are safe, so the caller still gets its 200
            log.warning("The end of a run was not recorded, so a late START could reopen it. %s", error)

    def _refuse(self, record: RequestRecord, refusal: RefusalError) -> Response:
        record.refused(refusal)
        self._observe(record)
        return answers.refused(refusal)

    def _observe(self, record: RequestRecord) -> None:
        record.write(backend_is_up=self.snapshot.forwarder.backend.is_up)
        self.metrics.count_request(record)


def _results(events: list[Judged], sent: list[Result]) -> tuple[list[Result], dict[bytes, float]]:
    """What became of each event, and the times of those ends of runs that the store or the backend now has."""
    results = []
    ends: dict[bytes, float] = {}
    failed_ends: dict[bytes, Result] = {}
    remaining = iter(sent)
    for event in events:
        key = event.run_key or b""
        if event.stopped_as:  # a START that an end in the same array has stopped shares that end's failure
            results.append(failed_ends.get(key, Result(event.stopped_as)))
            continue
        results.append(result := next(remaining))
        if key and event.stage and event.stage.is_end:
            if result.failure:
                failed_ends[key] = result
            elif result.outcome != "passed_over":
                ends[key] = max(event.stage.time, ends.get(key, event.stage.time))
    return results, ends

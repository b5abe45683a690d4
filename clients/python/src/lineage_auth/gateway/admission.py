"""Takes a body through the policy: first each event's names, and then the run ids of them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lineage_auth.delivery.event import Event
from lineage_auth.gateway.config.model import Source
from lineage_auth.gateway.policy import editing, marquez, parsing, wording
from lineage_auth.gateway.policy.decision import Decision, Drop, Violation
from lineage_auth.gateway.policy.events import JobRun, Parent, Touched, check_namespaces, touched_by
from lineage_auth.gateway.policy.parsing import JsonPath
from lineage_auth.gateway.refusals import RefusalError, Subject
from lineage_auth.gateway.runs.stages import Stage, stage_of
from lineage_auth.gateway.runs.table import Run, Runs
from lineage_auth.gateway.snapshot import Snapshot

MAX_RUN_IDS = 10_000  # in one request, since each is looked up


@dataclass
class Judged:
    """One event, as it is to go on. The parsed event is too large to keep."""

    source: Source
    subject: Subject
    path: JsonPath
    jobs: list[JobRun]
    parents: list[Parent]
    stage: Stage | None  # only where a late START does harm
    parcel: Event
    violations: list[Violation]  # let through by `enforce: false`
    drops: list[Drop]
    stopped_as: str | None  # the outcome of one that gets 200 and goes no further

    @property
    def run_key(self) -> bytes | None:
        return self.jobs[0].key if self.jobs else None


class Body(NamedTuple):
    """One request's events, and the config that they are judged by."""

    snapshot: Snapshot
    events: list[Judged]
    is_array: bool

    @property
    def going_on(self) -> list[Judged]:
        return [event for event in self.events if not event.stopped_as]


def admit(snapshot: Snapshot, runs: Runs, caller: Source, data: bytes | bytearray) -> Body:
    """All the events in `data`, or a refusal of them all."""
    body = judge_names(snapshot, caller, data)
    judge_run_ids(runs, [body])
    return body


def judge_names(snapshot: Snapshot, caller: Source, data: bytes | bytearray) -> Body:
    body_text = parsing.decode(data, snapshot.config.max_body)
    is_array = parsing.is_array(body_text)
    events = [
        _judge_event(snapshot, caller, value, text, path=(index,) if is_array else ())
        for index, (value, text) in enumerate(parsing.split(body_text))
    ]
    return Body(snapshot, events, is_array)


def judge_run_ids(runs: Runs, bodies: Sequence[Body]) -> None:
    """Claims the events' run ids and counts the events against their rates, or refuses them all."""
    events = [(body.snapshot, event) for body in bodies for event in body.going_on]
    keys = {run.key for _, event in events for run in event.jobs if run.key}
    keys |= {parent.key for _, event in events for parent in event.parents if parent.key}
    if len(keys) > MAX_RUN_IDS:
        raise RefusalError("too_large", f"The body has over {MAX_RUN_IDS} run ids. Send less at a time.")

    with runs.claiming(_claims(events), keys) as known:
        decisions = [its.policy.decide_runs(each.source, each.jobs, each.parents, known) for its, each in events]
        for (_, event), decision in zip(events, decisions, strict=True):
            _refuse_if_need_be(decision, event.subject)
        rates = bodies[0].snapshot.rates  # every snapshot has the same
        rates.spend([(event.source, event.subject) for _, event in events])

    ended = {key: run.ended for key, run in known.items() if run.ended is not None}
    for body in bodies:
        _stop_late_starts(body.going_on, ended.copy())  # another request's end may yet fail to be stored
    for (snapshot, event), decision in zip(events, decisions, strict=True):
        event.violations += decision.violations
        event.drops += decision.drops
        if decision.edits:
            value, text = _carry_out(decision, event.parcel.text, event.path)
            event.parcel = snapshot.forwarder.pack(text, value)


def _judge_event(snapshot: Snapshot, caller: Source, value: Any, text: str, path: JsonPath) -> Judged:
    event = touched_by(value, path)  # first, so that no time goes into redacting what is no event
    # Redaction and repairs change names, and the policy must judge those that the backend will get.
    if (redacted := snapshot.forwarder.redact(text)) != text:
        [(value, text)] = parsing.split(redacted)
        event = touched_by(value, path)
    repairs = Decision(caller)
    if snapshot.config.backend_is_marquez:
        marquez.repair_names(event, value, path, repairs)
    if repairs.edits:
        value, text = _carry_out(repairs, text, path)
        event = touched_by(value, path)
    check_namespaces(event)

    source = snapshot.policy.source_of(caller, event)
    subject = _subject(source, event)
    decision = snapshot.policy.decide(source, event)
    # The event of `check --send` shows that a credential works, and no rule need name its job.
    is_probe = (value.get("producer"), subject.job) == ("urn:lineage-auth", "lineage-auth-check")
    stopped_as = "probe" if is_probe and decision.violations else None
    if stopped_as:
        decision = Decision(source)
    _refuse_if_need_be(decision, subject)
    if decision.edits:
        value, text = _carry_out(decision, text, path)
    return Judged(
        source=source,
        subject=subject,
        path=path,
        jobs=event.jobs,
        parents=event.parents,
        stage=stage_of(value) if snapshot.config.backend_is_marquez else None,
        parcel=snapshot.forwarder.pack(text, value),
        violations=decision.violations,
        drops=repairs.drops + decision.drops,
        stopped_as=stopped_as,
    )


def _subject(source: Source, event: Touched) -> Subject:
    if not event.jobs:
        return Subject(source.name, event.outputs[0].name.namespace)
    job, run_id, _ = event.jobs[0]
    return Subject(source.name, job.namespace, job.name, run_id)


def _claims(events: list[tuple[Snapshot, Judged]]) -> dict[bytes, Run]:
    claims: dict[bytes, Run] = {}
    for snapshot, event in events:
        if event.run_key:
            job = event.jobs[0].job
            run = claims.setdefault(event.run_key, Run(job.namespace, job.name, marquez.renames(job, event.parents)))
            if snapshot.config.backend_is_marquez and run.is_renamed:
                claims.setdefault(marquez.invented_run_key(event.jobs[0]), run)
    return claims


def _stop_late_starts(events: list[Judged], ended: dict[bytes, float]) -> None:
    """Marquez shows a run as running for good if its START comes last."""
    for event in events:
        if event.run_key and event.stage:
            if event.stage.is_end:
                ended[event.run_key] = max(event.stage.time, ended.get(event.run_key, event.stage.time))
            elif event.run_key in ended and event.stage.time < ended[event.run_key]:
                event.stopped_as = "late_start"


def _carry_out(decision: Decision, text: str, path: JsonPath) -> tuple[Any, str]:
    edits = {place[len(path) :]: new for place, new in decision.edits.items()}
    [changed] = parsing.split(editing.edited(text, edits))
    return changed


def _refuse_if_need_be(decision: Decision, subject: Subject) -> None:
    if decision.violations and decision.source.enforce:
        violation = decision.violations[0]
        code = "run_not_admitted" if violation.by_run_id else "namespace_not_admitted"
        message = wording.of_violation(violation, decision.source)
        raise RefusalError(code, message, subject=subject._replace(namespace=violation.name.namespace))

"""The one loop that sends waiting events: for `emit`, a job's end, `flush`, `send` and the gateway."""

import contextlib
import enum
import json
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from lineage_auth.core.errors import log
from lineage_auth.delivery.backlog import policy
from lineage_auth.delivery.backlog.choice import Budget, Choice, Urgency
from lineage_auth.delivery.backlog.policy import Attempt, Decision, Health, Probe
from lineage_auth.delivery.backlog.related import Waiting
from lineage_auth.delivery.backlog.store import Decide, Entry, StuckError, Term
from lineage_auth.delivery.backlog.workers import Workers
from lineage_auth.delivery.event import Event
from lineage_auth.delivery.reply.outcome import Outcome, Verdict

POLL_SECONDS = 0.25  # for events that other processes add
# After so many in a row, the other events would only meet the same trouble.
_OUTAGES_BEFORE_GIVING_UP = 16
_FAILURES_BEFORE_GIVING_UP = 200

# Not the module's own generator, which a job may have seeded and which its forks would share.
chance: Callable[[], float] = random.SystemRandom().random


class Caller(Protocol):
    def takes(self, event: Event) -> bool:
        """False for an event that is to be removed unsent."""

    def send(self, events: Sequence[Event]) -> Sequence[Outcome] | None:
        """Makes one request, on a worker. None means that the caller's own time ran out, which shows nothing."""

    def observe(self, entry: Entry, event: Event | None, outcome: Outcome, verdict: Verdict) -> None:
        """Hears what became of each event. One that is refused because it cannot be read is None."""


class _Kind(enum.Enum):
    NEW = enum.auto()
    RETRY = enum.auto()
    PROBE_FROM_ANOTHER_RUN = enum.auto()
    PROBE_FROM_THE_SAME_RUN = enum.auto()


class _Request(NamedTuple):
    kind: _Kind
    events: dict[Waiting, Event]
    started_at: int
    health: Health


class Drain:
    """Use it in a `with` block, within one term."""

    def __init__(self, term: Term, caller: Caller, budget: Budget, workers: Workers | None = None) -> None:
        self.gave_up = False
        self.taken: set[Entry] = set()  # at the last look, their writers were sending them
        self._term, self._caller, self._budget = term, caller, budget
        self._workers = workers or Workers()
        self._choice = Choice(term, budget, self._workers.count)
        self._failures_in_a_row: list[Verdict] = []
        self._left_out = 0
        self._last_retry_at = term.now()
        self._same_run: Iterator[Waiting] = iter(())
        self._next_of_same_run: Waiting | None = None

    def __enter__(self) -> "Drain":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self._choice.close()
        # A request that is still on its way must not overtake those of the next sender.
        while self._workers.busy and isinstance(error, Exception | None):
            with contextlib.suppress(Exception):
                self._workers.wait(POLL_SECONDS)
        if self._left_out:
            log.warning("%d waiting event(s) were removed unsent, because eventTypes leaves them out.", self._left_out)

    def run(self) -> None:
        while self.step():
            pass

    def step(self) -> bool:
        """Starts the requests that may start, and waits a moment for an answer. False if there is nothing to do."""
        self._choice.busy -= self.taken
        self.taken.clear()
        has_more_to_read = False
        while self._may_start(health := self._term.health()):
            kind, chosen = self._choose(health)
            has_more_to_read = not chosen and self._choice.is_cut_short
            if not (chosen and self._budget.has_time()):
                break
            self._start(kind, chosen)
        if not self._workers.busy:
            return has_more_to_read
        with self._term.settling_together():
            self._workers.wait(0 if has_more_to_read else POLL_SECONDS)
        return True

    def _may_start(self, health: Health) -> bool:
        urgency, busy = self._budget.urgency, self._workers.busy
        if self.gave_up or busy == self._workers.count or not self._budget.has_time():
            return False
        if urgency is Urgency.FLUSH:
            return not (busy and (health.passing or self._next_of_same_run))
        ignores_the_pause = (urgency >= Urgency.CLOSE or self._next_of_same_run) and not health.pause_asked
        if health.is_paused(self._term.now()) and not ignores_the_pause:
            return False
        return not (busy and health.seems_down)

    def _choose(self, health: Health) -> tuple[_Kind, list[Waiting]]:
        if probe := self._next_of_same_run:
            self._next_of_same_run = None
            return _Kind.PROBE_FROM_THE_SAME_RUN, [probe]
        # Steady traffic must not keep retries out for ever.
        if not (health.seems_down or policy.is_within(self._last_retry_at, policy.MINUTE, self._term.now())):
            self._last_retry_at = self._term.now()
            if retry := self._choice.retry(health):
                return _Kind.RETRY, [retry]
        if events := self._choice.new_events(health):
            return _Kind.NEW, events
        kind, event = self._choose_past_failures(health)
        return kind, [event] if event else []

    def _choose_past_failures(self, health: Health) -> tuple[_Kind, Waiting | None]:
        choice, is_flush = self._choice, self._budget.urgency is Urgency.FLUSH
        if self._workers.busy:  # their answers may show that the backend is up, so only blamed events go meanwhile
            retry = None if health.seems_down else choice.retry(health)
            return _Kind.RETRY, retry if retry and retry.failure and retry.failure.blamed else None
        # `flush` checks a failure that another process met, before it lets any event overtake.
        if health.passing and (self._failures_in_a_row or not is_flush):
            probe = choice.probe_from_another_run(health)
            if probe or choice.is_cut_short:
                return _Kind.PROBE_FROM_ANOTHER_RUN, probe
        if retry := choice.retry(health):
            return _Kind.RETRY, retry
        goes_on_probing = is_flush and choice.retried and self._failures_in_a_row
        return _Kind.PROBE_FROM_ANOTHER_RUN, choice.probe_from_another_run(health) if goes_on_probing else None

    def _start(self, kind: _Kind, chosen: list[Waiting]) -> None:
        events = {}
        for waiting in chosen:
            self._choice.busy.add(waiting.entry)
            if self._term.is_taken(waiting.entry):
                self.taken.add(waiting.entry)
                break  # the rest of the batch may be related to it
            if event := self._read(waiting):
                events[waiting] = event
        if events:
            request = _Request(kind, events, self._term.now(), self._term.health())
            self._workers.start(lambda: self._send(request))

    def _read(self, waiting: Waiting) -> Event | None:
        """None if it is not to be sent."""
        event = self._term.read(waiting.entry)
        if event is None:
            self._choice.busy.remove(waiting.entry)
            self._choice.note(waiting, None)
        elif isinstance(event, str):
            self._record(waiting, None, Attempt(waiting.entry.key, None, 0, Outcome(Verdict.REFUSED, event)))
        elif self._caller.takes(event):
            return event
        elif self._settle(waiting, lambda health, _: Decision(Verdict.ACCEPTED, health), ends_run=event.ends_run):
            self._left_out += 1
        return None

    def _send(self, request: _Request) -> Callable[[], None]:
        outcomes = self._caller.send(list(request.events.values()))
        return lambda: self._finish(request, outcomes)

    def _finish(self, request: _Request, outcomes: Sequence[Outcome] | None) -> None:
        if outcomes is None:
            self.gave_up = True
            return
        for (waiting, event), outcome in zip(request.events.items(), outcomes, strict=True):
            attempt = Attempt(waiting.entry.key, waiting.failure, request.started_at, outcome, request.health)
            self._record(waiting, event, attempt, self._probe_after(request.kind, waiting.entry, attempt))
        verdicts, health = {outcome.verdict for outcome in outcomes}, self._term.health()
        if Verdict.ACCEPTED in verdicts:
            self._choice.retried.clear()
            self._failures_in_a_row.clear()
        elif health.seems_down and verdicts != {Verdict.REFUSED}:
            self._failures_in_a_row.append(outcomes[0].verdict)
        is_asked_to_pause = health.pause_asked and any(outcome.retry_after for outcome in outcomes)
        if is_asked_to_pause or (self._is_hopeless() and not health.passing):
            self.gave_up = True

    def _probe_after(self, kind: _Kind, entry: Entry, attempt: Attempt) -> Probe:
        """If another event could show whether the backend is down, it goes before we back off."""
        outcome = attempt.outcome
        if not policy.is_error(outcome):
            self._next_of_same_run = None  # this answer has shown enough
        elif kind is _Kind.PROBE_FROM_THE_SAME_RUN:
            self._next_of_same_run = next(self._same_run, None)
            return Probe.SAME_RUN
        elif self._next_of_same_run:
            return Probe.NONE
        elif policy.keeps_failing(attempt.failure) and not policy.is_last_try(self._term.health(), attempt):
            self._same_run = self._choice.probes_from_the_run_of(entry)
            self._next_of_same_run = next(self._same_run, None)
            if self._next_of_same_run:
                return Probe.SAME_RUN
        has_failed = outcome.verdict in (Verdict.UNAVAILABLE, Verdict.UNCERTAIN) and not policy.is_told_to_wait(outcome)
        if kind is _Kind.RETRY and has_failed and policy.is_outage(health := self._term.health(), attempt):
            is_found = self._choice.probe_from_another_run(health) or self._choice.is_cut_short
            return Probe.OTHER_RUN if is_found else Probe.NONE
        return Probe.NONE

    def _is_hopeless(self) -> bool:
        failures = self._failures_in_a_row
        if self._budget.urgency is not Urgency.FLUSH and not self._next_of_same_run:
            return bool(failures)
        outages = failures.count(Verdict.UNAVAILABLE)
        return outages >= _OUTAGES_BEFORE_GIVING_UP or len(failures) >= _FAILURES_BEFORE_GIVING_UP

    def _record(self, waiting: Waiting, event: Event | None, attempt: Attempt, probe: Probe = Probe.NONE) -> None:
        decision = self._settle(waiting, deciding(attempt, probe), ends_run=event is not None and event.ends_run)
        if decision:
            self._caller.observe(waiting.entry, event, attempt.outcome, decision.verdict)
        else:
            self.gave_up |= attempt.outcome.verdict is Verdict.UNAVAILABLE

    def _settle(self, waiting: Waiting, decide: Decide, *, ends_run: bool) -> Decision | None:
        try:
            decision = self._term.settle(waiting.entry, decide, ends_run=ends_run)
        except StuckError as error:
            log.warning("%s An event stays in it, and will be tried again.", error)
            return None
        self._choice.busy.remove(waiting.entry)
        self._choice.note(waiting, decision.failure)
        return decision


def refusal(event: Event | None, outcome: Outcome) -> str:
    """It names the job and the run as the gateway's log does, so that one search finds both."""
    which = f" job={json.dumps(event.job[:500])} run={json.dumps(event.run_id[:100])}" if event else ""
    return f"An event is refused, and `lineage-auth events --refused` shows it:{which} {outcome.reason}"


def deciding(attempt: Attempt, probe: Probe = Probe.NONE) -> Decide:
    return lambda health, now: policy.decide(health, now, attempt, chance(), probe)

"""Requests that share a trip to the database get the answers that each would have got alone."""

import asyncio
import json
import uuid

import pytest

from lineage_auth.gateway.admission import judge_names, judge_run_ids
from lineage_auth.gateway.batches import Batches
from lineage_auth.gateway.refusals import RefusalError
from support.gateway import event, policy_of

ONE, TWO, THREE = (str(uuid.UUID(int=number)) for number in (1, 2, 3))


def at_once(batches, items):
    async def do_all():
        return await asyncio.gather(*map(batches.do, items), return_exceptions=True)

    return asyncio.run(do_all())


def test_items_that_wait_together_are_one_batch_in_their_order():
    seen = []
    batches = Batches(seen.append)
    assert at_once(batches, "abc") + at_once(batches, "d") == [None] * 4
    assert seen == [["a", "b", "c"], ["d"]]


@pytest.mark.parametrize(("error", "failed", "tries"), [(KeyError(), "b", 4), (OSError(), "abc", 1)])
def test_only_a_fault_that_may_be_one_items_has_each_tried_alone(error, failed, tries):
    seen = []

    def work(items):
        seen.append(items)
        if "b" in items:
            raise error

    assert at_once(Batches(work, KeyError), "abc") == [error if item in failed else None for item in "abc"]
    assert len(seen) == tries


def test_a_request_that_is_cancelled_holds_up_no_other():
    async def cancel_the_first():
        batches = Batches(lambda _: None)
        first, second = (asyncio.create_task(batches.do(item)) for item in "ab")
        await asyncio.sleep(0)
        first.cancel()
        return await asyncio.wait_for(second, 5)

    assert asyncio.run(cancel_the_first()) is None


def judged_at_once(*requests, rate=100):
    """What becomes of each request's event: its refusal, why it stops, or None."""
    snapshot, runs = policy_of({team: {"jobs": [team], "rate": rate} for team in "ab"}, backend="marquez")
    sources = {source.name: source for source in snapshot.config.sources}
    bodies = [judge_names(snapshot, sources[each["job"]["namespace"]], json.dumps(each).encode()) for each in requests]
    errors = at_once(Batches(lambda some: judge_run_ids(runs, some), RefusalError), bodies)
    return [error.code if error else body.events[0].stopped_as for error, body in zip(errors, bodies, strict=True)]


def run(team, run_id, kind="START", second=0):
    return event(team, eventType=kind, eventTime=f"2027-01-15T08:00:0{second}Z", run={"runId": run_id})


def test_a_request_with_a_foreign_run_id_is_the_only_one_refused_and_counts_for_no_rate():
    requests = run("a", ONE), run("b", ONE), run("b", TWO), run("a", THREE)
    assert judged_at_once(*requests, rate=2) == [None, "run_not_admitted", None, None]


def test_a_request_past_its_rate_claims_no_id():
    assert judged_at_once(run("a", ONE), run("a", TWO), run("b", TWO), rate=1) == [None, "rate_limited", None]


def test_a_start_is_not_stopped_by_an_end_that_another_request_has_yet_to_store():
    assert judged_at_once(run("a", ONE, "COMPLETE", second=5), run("a", ONE)) == [None, None]

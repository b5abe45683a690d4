"""The tests of the table of run ids, on PostgreSQL."""

import contextlib

import pytest

from lineage_auth.core.errors import UnavailableError
from lineage_auth.gateway.runs.table import Runs
from lineage_auth.gateway.upstream.database import SharedDatabase
from lineage_auth.settings.sources import InlineSecret
from unit.conftest import clock  # noqa: F401
from unit.gateway.runs import test_table as cases

test_the_first_claim_holds = cases.test_the_first_claim_holds_for_every_gateway
test_one_claim_wins = cases.test_of_claims_at_one_moment_one_wins
test_many_ids = cases.test_more_ids_than_one_statement_takes
test_a_refused_claim_is_undone = cases.test_a_claim_that_is_refused_is_undone
test_the_latest_end_is_kept = cases.test_the_latest_end_is_kept
test_ids_are_forgotten = cases.test_ids_are_forgotten_a_few_at_a_time_90_days_after_their_last_event


@pytest.fixture
def database(url, stack):
    return lambda: stack.enter_context(contextlib.closing(SharedDatabase(InlineSecret("database", url), 1)))


def test_a_replica_that_freezes_within_a_claim_does_not_keep_the_id(database):
    frozen, other = Runs(database()), Runs(database())
    with pytest.raises(UnavailableError), frozen.claiming({cases.KEY: cases.OF_A}, ()):
        assert cases.claim(other, cases.KEY, cases.OF_B) == cases.OF_B

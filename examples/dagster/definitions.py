"""One job, and the sensor that turns its runs into OpenLineage events. Nothing here names lineage-auth."""

from dagster import Definitions, job, op
from dagster_openlineage import openlineage_sensor


@op
def orders() -> list[int]:
    return [4, 6, 9]


@op
def total(amounts: list[int]) -> int:
    return sum(amounts)


@job
def sales() -> None:
    total(orders())


defs = Definitions(jobs=[sales], sensors=[openlineage_sensor(minimum_interval_seconds=30)])

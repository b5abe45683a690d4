# For $DAGSTER_HOME. The sensor cannot read Dagster's default storage; it can read this one, and Postgres.
event_log_storage:
  module: dagster._core.storage.event_log
  class: ConsolidatedSqliteEventLogStorage
  config:
    base_dir:
      env: DAGSTER_HOME
telemetry:
  enabled: false

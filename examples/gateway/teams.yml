# Marquez behind the gateway, for two teams that share one Airflow, one DuckDB file and one Spark warehouse.
# Each team has its name on its DAG, its Spark application, its dbt project and its schema.
listen: 0.0.0.0:5080
metricsListen: 127.0.0.1:5081
tls:
  certPath: server.crt
  keyPath: server.key
backend: marquez
issuers:
  keycloak:
    issuerUrl: https://login.example.com/realms/data
    audience: https://lineage.example.com
sources:
  airflow:
    issuer: keycloak
    claims: {azp: airflow}
    actsFor: [team-a, team-b]
  team-a:
    issuer: keycloak  # only for its jobs outside Airflow
    claims: {azp: team-a}
    jobs:
      - {namespace: "*", name: team_a}  # its DAG
      - {namespace: "*", name: "team_a.*"}  # the DAG's tasks
      - {namespace: "*", name: dbt-run-team_a}  # dbt-ol's own run
      - {namespace: "*", name: "shop.team_a.*"}  # its dbt models
      - {namespace: "*", name: "team_a_spark*"}  # its Spark application and queries
    outputs:
      - {namespace: "duckdb://shop.duckdb", name: "shop.team_a.*"}
      - {namespace: file, name: "/data/warehouse/team_a.db/*"}
      - {namespace: "file:/data/warehouse*", name: "team_a.*"}  # Spark's symlinks to those files
    rate: 6000
  team-b:
    issuer: keycloak
    claims: {azp: team-b}
    jobs:
      - {namespace: "*", name: team_b}
      - {namespace: "*", name: "team_b.*"}
      - {namespace: "*", name: dbt-run-team_b}
      - {namespace: "*", name: "shop.team_b.*"}
      - {namespace: "*", name: "team_b_spark*"}
    outputs:
      - {namespace: "duckdb://shop.duckdb", name: "shop.team_b.*"}
      - {namespace: file, name: "/data/warehouse/team_b.db/*"}
      - {namespace: "file:/data/warehouse*", name: "team_b.*"}
    rate: 6000
transport:
  type: lineage_auth.HttpTransport
  url: http://marquez:5000

# Save as .gitlab-ci.yml. In the dbt project, run: lineage-auth init gitlab > openlineage.yml
dbt:
  image: python:3.12
  timeout: 1h  # also the life of the token
  id_tokens:
    LINEAGE_ID_TOKEN:
      aud: https://login.example.com/realms/data
  script:
    - pip install --requirement requirements.txt  # your dbt adapter, openlineage-dbt and lineage-auth
    - dbt-ol run
    # dbt-ol exits 0 even when lineage is lost, and the runner's disk ends with the job.
    - lineage-auth flush --retry-for 120
    - lineage-auth status --max-age 0

# Save as .github/workflows/dbt.yml. In the dbt project, run: lineage-auth init github-actions > openlineage.yml
name: dbt
on:
  push:
    branches: [main]
jobs:
  run:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install --requirement requirements.txt  # your dbt adapter, openlineage-dbt and lineage-auth
      - run: |  # dbt-ol exits 0 even when lineage is lost, and the runner's disk ends with the job
          dbt-ol run
          lineage-auth flush --retry-for 120
          lineage-auth status --max-age 0

# A GitHub Actions workflow that sends the JobEvent files in lineage/ to Blindata.
# Pull requests go to the second UUID, which Blindata treats as a dry run.
name: lineage
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency: lineage-${{ github.ref }}
jobs:
  send:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "git+$LINEAGE_AUTH_REPO"
        env:
          LINEAGE_AUTH_REPO: ${{ vars.LINEAGE_AUTH_REPO }}
      - run: >
          lineage-auth send lineage/ --config blindata.yml --batch-size all --stamp
          --endpoint "agent-api/v1/openlineage/$UUID/api/v1/lineage/batch"
        env:
          UUID: ${{ github.event_name == 'push' && 'MAIN_UUID' || 'DRY_RUN_UUID' }}
          BLINDATA_API_KEY: ${{ secrets.BLINDATA_API_KEY }}

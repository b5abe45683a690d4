# Blindata, for `lineage-auth send --batch-size all`. Replace MAIN_UUID, the tenant and the user.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  endpoint: agent-api/v1/openlineage/MAIN_UUID/api/v1/lineage/batch
  compression: gzip
  timeout: 60
  custom_headers:
    X-BD-Tenant: my-tenant
    X-BD-User: lineage-ci
  secretHeaders:
    X-BD-ApiKey: {env: BLINDATA_API_KEY}

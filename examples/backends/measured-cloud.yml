# Measured Cloud. Replace ORG and WORKSPACE.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  endpoint: api/v1/organizations/ORG/workspaces/WORKSPACE/openlineage
  auth:
    type: lineage_auth.ApiKeyTokenProvider
    apiKeyEnv: LINEAGE_API_KEY

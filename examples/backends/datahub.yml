# DataHub, with a static token.
transport:
  type: http
  url: https://lineage.example.com
  endpoint: openapi/openlineage/api/v1/lineage
  auth:
    type: lineage_auth.ApiKeyTokenProvider
    apiKeyEnv: LINEAGE_API_KEY

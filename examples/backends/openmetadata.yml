# OpenMetadata, with a static token.
transport:
  type: http
  url: https://lineage.example.com
  endpoint: api/v1/openlineage/lineage
  auth:
    type: lineage_auth.ApiKeyTokenProvider
    apiKeyEnv: LINEAGE_API_KEY

# Atlan, Datadog, Astronomer and others: take url and endpoint from the vendor.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ApiKeyTokenProvider
    apiKeyEnv: LINEAGE_API_KEY

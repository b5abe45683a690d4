# Euno. Replace ACCOUNT and INTEGRATION. Resetting the secret changes this route too.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  endpoint: accounts/ACCOUNT/integrations/INTEGRATION/run
  auth:
    type: lineage_auth.ApiKeyTokenProvider
    apiKeyEnv: LINEAGE_API_KEY

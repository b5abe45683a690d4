# Bijection, with a token from your own identity provider.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  endpoint: api/lineage
  compression: gzip
  auth:
    type: lineage_auth.ClientCredentialsTokenProvider
    tokenEndpoint: https://login.example.com/oauth/token
    clientId: airflow-prod
    clientSecretEnv: LINEAGE_CLIENT_SECRET
    audience: https://lineage.example.com

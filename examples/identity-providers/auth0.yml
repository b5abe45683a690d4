# Auth0. audience is the identifier of your API there.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ClientCredentialsTokenProvider
    tokenEndpoint: https://login.example.com/oauth/token
    clientId: airflow-prod
    clientSecretEnv: LINEAGE_CLIENT_SECRET
    clientAuthMethod: client_secret_post
    audience: https://lineage.example.com

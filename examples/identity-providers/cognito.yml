# Cognito. The host is your user pool's domain, and the scope is a resource server's.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ClientCredentialsTokenProvider
    tokenEndpoint: https://login.example.com/oauth2/token
    clientId: airflow-prod
    clientSecretEnv: LINEAGE_CLIENT_SECRET
    scope: lineage/write

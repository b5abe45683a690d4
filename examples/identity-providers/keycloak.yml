# Keycloak, by discovery.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ClientCredentialsTokenProvider
    issuerUrl: https://login.example.com/realms/data
    clientId: airflow-prod
    clientSecretEnv: LINEAGE_CLIENT_SECRET

# Trades a pod's projected service-account token.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.TokenExchangeTokenProvider
    tokenEndpoint: https://login.example.com/oauth/token
    subjectTokenFile: /var/run/secrets/tokens/lineage
    audience: https://lineage.example.com

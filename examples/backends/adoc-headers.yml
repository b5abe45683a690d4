# Acceldata ADOC: the key pair goes with every event, as headers.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  endpoint: torch-pipeline/api/v1/lineage
  secretHeaders:
    accessKey: {env: ADOC_ACCESS_KEY}
    secretKey: {env: ADOC_SECRET_KEY}

# Name this file in [openlineage] config_path. `lineage-auth keygen airflow --name prod` makes the key.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ServiceKeyTokenProvider
    credentialFile: /run/secrets/airflow.prod.lakey

# Save as openlineage.yml beside dbt_project.yml. `lineage-auth keygen dbt --name prod` makes the key.
transport:
  type: http
  url: https://lineage.example.com
  auth:
    type: lineage_auth.ServiceKeyTokenProvider
    credentialFile: /run/secrets/dbt.prod.lakey

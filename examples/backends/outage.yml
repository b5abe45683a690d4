# Loses nothing in an outage: what the backend does not take in time is written to a file.
# Afterwards: lineage-auth send /mnt/lineage/failed --config outage.yml --done-dir /mnt/lineage/sent
transport:
  type: composite
  continue_on_success: false
  transports:
    - name: backend
      type: lineage_auth.HttpTransport
      url: https://lineage.example.com
      deadline: 4  # leaves time to write the file before Airflow's kill at 10 seconds
      auth:
        type: lineage_auth.ApiKeyTokenProvider
        apiKeyEnv: LINEAGE_API_KEY
    - name: spool
      type: file
      log_file_path: /mnt/lineage/failed/event  # in a folder that exists, and outlives the worker

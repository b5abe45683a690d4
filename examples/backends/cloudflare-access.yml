# A backend behind Cloudflare Access. Add an auth block if the backend wants a bearer too.
transport:
  type: lineage_auth.HttpTransport
  url: https://lineage.example.com
  secretHeaders:
    CF-Access-Client-Id: {env: CF_ACCESS_CLIENT_ID}
    CF-Access-Client-Secret: {env: CF_ACCESS_CLIENT_SECRET}

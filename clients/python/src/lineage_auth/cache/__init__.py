"""The token cache: it knows when to ask for a token, and nothing about how."""

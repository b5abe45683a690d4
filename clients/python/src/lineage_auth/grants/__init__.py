"""The ways to obtain a token. Each is a module with `fetch(settings, deadline) -> Token`."""

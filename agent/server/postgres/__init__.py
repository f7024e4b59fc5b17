"""`skipto serve`: the Postgres protocol, over a session for each client."""

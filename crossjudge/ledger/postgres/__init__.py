"""The ledger in PostgreSQL. Only `address` can be imported without the extra."""

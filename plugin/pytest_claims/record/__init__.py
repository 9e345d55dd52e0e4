"""`claims.json`: its format, its inputs, and reading and writing it."""

"""The cases, with the blocking client."""

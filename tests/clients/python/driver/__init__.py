"""The steps of `cases.txt`, once for each kind of client."""

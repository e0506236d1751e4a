"""The runtime. Each package gets the part that its wire needs, and an `__init__.py` that names it."""

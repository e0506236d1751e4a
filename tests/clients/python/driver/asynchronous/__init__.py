"""The cases, with the asyncio client."""

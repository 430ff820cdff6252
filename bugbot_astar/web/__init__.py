"""The live page: its server, and what `serve` and the nodes put behind it."""

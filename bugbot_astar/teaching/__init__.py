"""The lesson's search, and comparisons of heuristics and weights."""

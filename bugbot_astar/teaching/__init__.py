"""The lesson's search, and races between searches."""

"""Tables that are computed once for a map and speed up every search on it."""

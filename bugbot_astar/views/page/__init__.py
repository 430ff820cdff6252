"""Web pages. The modules describe what to show, and the scripts in `scripts/` draw it."""

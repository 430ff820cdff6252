"""Best-first search. Start with `best_first.py`; the kernels run the same algorithm, compiled."""

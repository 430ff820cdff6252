"""The C types and functions that the compiled kernels share."""

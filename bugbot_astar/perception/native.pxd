# What the name in native.py means to the C compiler.
ctypedef const float[:, :] Cloud

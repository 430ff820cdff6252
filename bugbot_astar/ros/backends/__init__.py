"""The robots that the driver can drive."""

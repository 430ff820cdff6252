"""The odometry's recent past, and the scans that are placed by it and checked against it."""

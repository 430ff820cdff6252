"""What a scan means, the one memory of obstacles, and moving things."""

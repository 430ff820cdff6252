"""From range readings to obstacles: their memory, the free space, and moving things."""

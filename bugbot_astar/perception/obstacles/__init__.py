"""What the range sensors have shown: obstacles that stand still, and things that move."""

"""Plans for a car, which cannot turn tighter than its turning radius."""

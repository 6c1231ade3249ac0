"""What to do about each variant, and why."""

"""How many undeclared names and addresses the masking of review samples finds."""

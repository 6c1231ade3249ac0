"""What stopping early saves, and what shrinking lifts gains."""

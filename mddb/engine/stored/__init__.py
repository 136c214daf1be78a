"""What the database holds, as records that are read once and remembered."""

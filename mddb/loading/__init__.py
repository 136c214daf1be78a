"""Gets descriptions into the database: plans the work, builds each source, publishes it."""

"""Opening, writing and migrating the database."""

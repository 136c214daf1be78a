"""Loads descriptions into the database: plans an ingest, then builds and stores each source."""

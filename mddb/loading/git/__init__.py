"""Gets descriptions out of git: from a revision of a checkout, or from a URL."""

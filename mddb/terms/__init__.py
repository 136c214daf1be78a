"""From what the user typed to classes and instructions."""

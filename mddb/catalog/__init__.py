"""What the database holds, read once and remembered: sources, CPUs, instructions, units."""

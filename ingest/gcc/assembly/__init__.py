"""What a port prints for each alternative, and what else it takes to decode its assembly."""

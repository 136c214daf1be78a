"""GCC's pipeline automata: reservations and bypasses."""

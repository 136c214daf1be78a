"""Latency, of one instruction and of a pair."""

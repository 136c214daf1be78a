"""Readers: one subpackage for each input language. They yield records and know no SQL."""

"""The text tables of ``--format table``, the default format."""

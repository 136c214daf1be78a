"""Stage 1: the ``.td`` files as they are written, before anything is evaluated."""

"""Immediate messages on why a command is slow. (A `Note` is printed only with the answer.)"""


def notify(text: str) -> None:
    """Log to the ``mddb`` logger, which prints on standard error by default."""
    import logging  # imported lazily: it is slow to import, and most queries log nothing

    logging.getLogger("mddb").warning(text)

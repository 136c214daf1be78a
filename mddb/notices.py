"""Immediate messages on why a command is slow. (A `Note` is printed only with the answer.)"""


def notify(text: str) -> None:
    """Log to the ``mddb`` logger, which prints on standard error by default."""
    import logging  # slow to import, and a lookup seldom has anything to say

    logging.getLogger("mddb").warning(text)

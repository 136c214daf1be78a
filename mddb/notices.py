"""Tells the user at once why a command is taking time. A note has to wait for the answer."""


def notify(text: str) -> None:
    """Log to the ``mddb`` logger, which prints on standard error by default."""
    import logging  # slow to import, and a lookup seldom has anything to say

    logging.getLogger("mddb").warning(text)

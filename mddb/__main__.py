"""``python -m mddb``."""

from mddb.cli import main

if __name__ == "__main__":
    main()

"""Where the ``mddb`` command starts."""

import gc


def main() -> None:
    # Collect garbage seldom: imports and answers make many objects but few cycles.
    gc.set_threshold(1_000_000, 50, 100)
    from mddb import cli
    from mddb.cli.terminal import choose_encodings

    choose_encodings()
    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()

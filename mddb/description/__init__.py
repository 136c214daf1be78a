"""The entities of a machine description: frozen records that refer to each other by name.

Readers create them, `mddb.store.flatten` stores them, and `mddb.catalog.entities` loads them. A
field called ``id``, or whose name ends in ``_id`` or ``_ids``, is filled only by that loader.

``None`` always means "unknown" or "does not apply", never zero or empty. A *partial source* is an
excerpt or a lone pipeline file, in which much is unknown.
"""

"""One module or package for each rule, named after it.

Its docstring is what ``mddb rules NAME`` prints. It defines ``SEVERITY``, and ``CHECKS``: a `Check`
for each compiler whose descriptions it serves. If its subjects are lists, it defines ``members``.
"""

"""Limits on the size of a description. Each is well above what any of GCC's ports needs.

A *form* is a top-level expression, such as one ``define_insn``.
"""

from mddb.limits import Limit

# Limits on the text as it is written.
MAX_DESCRIPTION = Limit(32_000_000, "characters in the description and what it includes")
MAX_FORM = Limit(1_000_000, "characters in this form")
MAX_NAME = Limit(1_000, "characters in this name")
MAX_NESTING = Limit(100, "levels of nesting")
MAX_INCLUDE_DEPTH = Limit(64, "levels of includes")
MAX_INCLUDES = Limit(10_000, "includes")

# Limits on the expansion of iterators, define_subst and define_cond_exec.
MAX_COPIES = Limit(100_000, "copies of this form")
MAX_ITERATOR_VALUES = Limit(500_000, "values of iterators")
MAX_FORMS = Limit(400_000, "forms after expansion")
MAX_EXPANDED_NODES = Limit(3_000_000, "expressions after expansion")
MAX_EXPANDED_TEXT = Limit(400_000_000, "characters after expansion")
MAX_ATTRIBUTE_DEPTH = Limit(32, "levels of iterator attributes")
MAX_ATTRIBUTE_TEXT = Limit(200_000, "characters in an expanded iterator attribute")
MAX_PATTERN = Limit(100_000, "characters in this pattern")
MAX_SUBST_TRIALS = Limit(5_000_000, "comparisons of patterns with a `define_subst`")

# Limits on instructions and their attributes.
MAX_INSN_ALTERNATIVES = Limit(500, "alternatives in this pattern")
MAX_INSN_DETAILS = Limit(10_000_000, "operands and settings over all alternatives")
MAX_TEMPLATES = Limit(2_000_000, "texts that can be printed over all alternatives")
MAX_ATTRIBUTES = Limit(2_000, "attributes")
MAX_ATTRIBUTE_VALUES = Limit(10_000, "values of this attribute")
MAX_ALL_ATTRIBUTE_VALUES = Limit(200_000, "values over all attributes")

# Limits on pipeline descriptions.
MAX_RESERVATIONS = Limit(25_000, "reservations")
MAX_PARENTHESES = Limit(32, "levels of parentheses in this reservation")
MAX_ALTERNATIVES = Limit(50_000, "alternatives in this reservation")
MAX_CYCLES = Limit(10_000, "cycles in this reservation")
MAX_UNIT_USES = Limit(2_000_000, "unit uses over all reservations")
MAX_GLOB_TRIALS = Limit(2_000_000, "comparisons of bypass globs with reservations")
MAX_BYPASS_ENDS = Limit(1_000_000, "producers and consumers over all bypasses")
MAX_BYPASS_PAIRS = Limit(2_000_000, "bypassed pairs")

"""Descriptions that pass one limit each, and descriptions that come as close as they can."""

from mddb.conditions.diagram import MAX_DEPTH, MAX_NODES
from mddb.ingest.gcc import limits
from mddb.timing.gcc.derive import MAX_STEPS
from mddb.timing.gcc.solver.models import MAX_MODELS
from mddb.timing.gcc.solver.scope import MAX_ATTRIBUTE_CHAIN
from tests.ingest.gcc.descriptions import TYPE, UNITS, reservation

PRELUDE = TYPE + UNITS
DEEPEST = limits.MAX_NESTING.most - 6


def many(text, count, joiner=""):
    """``text`` repeated, with ``$`` as the number of the copy and ``^`` as the next."""
    return joiner.join(text.replace("$", str(n)).replace("^", str(n + 1)) for n in range(count))


def insn(pattern="(pc)", template="", settings="", name="i"):
    return f'(define_insn "{name}" [{pattern}] "" "{template}" [{settings}])\n'


def operand(alternatives, number=0):
    return f'(match_operand {number} "" "{many("r", alternatives, ",")}")'


def iterators(count):
    return many("(define_int_iterator I$ [0 1 2 3 4 5 6 7 8 9])", count)


def copies(count):
    """A pattern that uses `iterators`, and so has 10 ** count copies."""
    return many("(const_int I$)", count)


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


def reservations(count):
    return many(reservation("r$"), count)


def interleaved(pairs):
    """Every x is met before any y, which makes the diagram of "some x and its y" exponential."""
    first = many('(match_test "x$")', pairs)
    return f"""(and (ior {first} (match_test "z"))
      (ior {many('(and (match_test "x$") (match_test "y$"))', pairs)}))"""


def subst(name, output):
    return f'(define_subst "{name}" [(match_operand 0)] "" [{output}])'


def asking(name):
    return f'(set_attr "{name}" "yes")'


# By what the refusal says there are too many of. A dictionary holds files besides the main one.
TOO_LARGE = {
    limits.MAX_DESCRIPTION.what: lambda: {
        "toy": '(include "part.md")' * 100,
        "part": insn(template="x" * 900_000),
    },
    limits.MAX_FORM.what: lambda: insn(template="x" * limits.MAX_FORM.most),
    limits.MAX_NAME.what: lambda: f'(define_enum "{"e" * 9_000}" [{many("m$ ", 9_000)}])',
    limits.MAX_NESTING.what: lambda: insn(nested("(neg ", "(pc)", ")", 50_000)),
    limits.MAX_INCLUDE_DEPTH.what: lambda: (
        {f"f{n}": f'(include "f{n + 1}.md")' for n in range(99)} | {"toy": '(include "f0.md")'}
    ),
    limits.MAX_INCLUDES.what: lambda: (
        {f"f{n}": f'(include "f{n + 1}.md")' * 2 for n in range(40)}
        | {"toy": '(include "f0.md")', "f40": ""}
    ),
    limits.MAX_COPIES.what: lambda: iterators(30) + insn(copies(30)),
    limits.MAX_ITERATOR_VALUES.what: lambda: (
        "(define_int_iterator J0 [0])" + many("(define_int_iterator J^ [J$ J$])", 60)
    ),
    limits.MAX_FORMS.what: lambda: (
        '(define_attr "predicable" "no,yes" (const_string "yes"))'
        + (insn() + '(define_cond_exec [(pc)] "" "")') * 700
    ),
    limits.MAX_EXPANDED_NODES.what: lambda: iterators(5) + insn(copies(5) * 20),
    limits.MAX_EXPANDED_TEXT.what: lambda: iterators(4) + insn(copies(4), "x" * 900_000),
    limits.MAX_ATTRIBUTE_DEPTH.what: lambda: (
        '(define_int_attr a [(0 "x<a>")])' + iterators(1) + insn(copies(1), "<a>")
    ),
    limits.MAX_ATTRIBUTE_TEXT.what: lambda: (
        many('(define_int_attr a$ [(0 "<a^><a^>")])', 30) + iterators(1) + insn(copies(1), "<a0>")
    ),
    limits.MAX_PATTERN.what: lambda: (
        many(subst("s$", "(plus (match_dup 0) (match_dup 0))"), 40)
        + insn(settings=many(asking("s$"), 40))
    ),
    limits.MAX_SUBST_TRIALS.what: lambda: (
        many(subst("s$", "(match_dup 0)"), 300).replace(
            "[(match_operand 0)]", f"[(parallel [{'(pc)' * 300}])]", 299
        )
        + insn(settings=many(asking("s$"), 300)) * 250
    ),
    limits.MAX_INSN_ALTERNATIVES.what: lambda: insn(operand(9_000)),
    limits.MAX_INSN_DETAILS.what: lambda: insn(operand(500), "", '(set_attr "type" "*")' * 25_000),
    limits.MAX_TEMPLATES.what: lambda: (
        insn(operand(500), "*switch (x) {" + many(r"case $: return \"m$\";", 150) + "}") * 28
    ),
    limits.MAX_ATTRIBUTES.what: lambda: many('(define_attr "a$" "" (const_int 0))', 2_001),
    limits.MAX_ATTRIBUTE_VALUES.what: lambda: (
        f'(define_attr "a" "{many("v$,", 10_001)}" (const_string "v0"))'
    ),
    limits.MAX_ALL_ATTRIBUTE_VALUES.what: lambda: (
        f'(define_enum "e" [{many("m$ ", 9_000)}])'
        + many('(define_enum_attr "a$" "e" (const_string "m0"))', 1_000)
    ),
    limits.MAX_RESERVATIONS.what: lambda: reservations(limits.MAX_RESERVATIONS.most + 1),
    limits.MAX_PARENTHESES.what: lambda: reservation("r", nested("(", "a", ")", 9_000)),
    limits.MAX_ALTERNATIVES.what: lambda: reservation("r", "(a|b)*9999"),
    limits.MAX_CYCLES.what: lambda: reservation("r", "a*" + "9" * 30),
    limits.MAX_UNIT_USES.what: lambda: many(reservation("r$", "(a|b)*10"), 1_000),
    limits.MAX_GLOB_TRIALS.what: lambda: (
        reservations(5_000) + many('(define_bypass 1 "*r$" "r0")', 5_000)
    ),
    limits.MAX_BYPASS_ENDS.what: lambda: (
        reservations(1_000) + f'(define_bypass 1 "{many("*", 2_000, ",")}" "r0")'
    ),
    limits.MAX_BYPASS_PAIRS.what: lambda: reservations(2_000) + '(define_bypass 1 "*" "*")',
    MAX_MODELS.what: lambda: (
        f'(define_attr "cpu" "{many("c$,", 1_001)}" (const (symbol_ref "tune")))'
        + reservation("r", condition='(eq_attr "cpu" "c0")')
    ),
    f"{MAX_DEPTH} tests": lambda: reservation(
        "r", condition=f"""(and {many('(match_test "x$")', 300)})"""
    ),
    f"{MAX_NODES:,} decisions": lambda: reservation("r", condition=interleaved(40)),
    f"{MAX_STEPS:,} steps": lambda: (
        f'(define_attr "cpu" "{many("c$,", 1_000)}" (const (symbol_ref "tune")))'
        + many(reservation("r$", condition='(eq_attr "cpu" "c0")'), 11_000)
    ),
}

_CHAIN = MAX_ATTRIBUTE_CHAIN - 1
_DEEP_TEST = nested(
    "(ne (const_int 0) ",
    f"""(ior (match_test "{nested("!(", "x", ")", 30)}") {many('(match_test "t$")', 240)})""",
    ")",
    DEEPEST - 2,
)

# These load, and can be queried.
AWKWARD = {
    "deep pattern": lambda: insn(nested("(neg ", operand(2), ")", DEEPEST)),
    "deep test at the end of a chain": lambda: (
        many('(define_attr "a$" "" (attr "a^"))', _CHAIN)
        + f'(define_attr "a{_CHAIN}" "" {_DEEP_TEST})'
        + reservation("r", condition=nested("(not ", '(eq_attr "a0" "1")', ")", DEEPEST))
        + insn()
    ),
    "deep default in a deep setting": lambda: (
        '(define_attr "n" "" '
        + nested('(if_then_else (match_test "p") ', "(const_int 1)", " (const_int 2))", DEEPEST)
        + ")"
        + reservation("r", condition='(eq_attr "n" "1")')
        + insn(
            settings='(set (attr "n") '
            + nested("(plus (const_int 0) ", '(const_string "*")', ")", DEEPEST)
            + ")"
        )
    ),
    "long chain that is solved from its start": lambda: (
        '(define_attr "a0" "" (const_int 1))'
        + many('(define_attr "a^" "" (attr "a$"))', 1_900)
        + insn()
    ),
    "deep reservation": lambda: reservation("r", nested("(a,", "b", ")", 32)) + insn(),
    "long reservation": lambda: reservation("r", many("a,b", 5_000, ",")) + insn(),
    "unclosed angles": lambda: iterators(1) + insn(copies(1), "<a" * 100_000),
    "nested angles": lambda: iterators(1) + insn(copies(1), "<" + "<a>" * 60_000),
    "unclosed C strings": lambda: insn(template='*return \\"' + '\\\\\\" return ' * 50_000),
    "long comment": lambda: ";; a " * 200_000 + "\n" + insn(),
    "deep C": lambda: (
        reservation("r", condition=f'(match_test "f {nested("(", "x", ")", 100) * 500} || y")')
        + insn()
    ),
    "long chain of constants": lambda: (
        f"(define_constants [{many('(C$ C^)', 30_000)} (C30000 1)])"
        + insn("(const_int C0)" * 5_000)
    ),
    "long list of values": lambda: (
        f'(define_attr "big" "{many("v$,", 9_000)}" (symbol_ref "g (insn)"))'
        + reservation("r", condition=f'(eq_attr "big" "{many("v$", 8_000, ",")}")')
        + insn()
    ),
}

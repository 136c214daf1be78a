"""Directives such as ``define_insn``, and the argument formats of directives and RTL codes.

Formats use the letters of GCC's rtl.def: ``e`` expression, ``E`` vector, ``V`` optional vector,
``s`` string, ``T`` output template and ``i`` bare word. ``L`` is a list of words and pairs.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx
from mddb.errors import InputError


class Directive(NamedTuple):
    """A top-level expression of a ``.md`` file, also called a *form*.

    ``arg_lines``: the line on which each argument starts.
    ``truncated``: whether the text ends early, as in an excerpt. The missing arguments are None.
    ``text``: the form's source text.
    """

    rtx: Rtx
    path: str
    arg_lines: tuple[int, ...] = ()
    truncated: bool = False
    text: str = ""

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def place(self) -> Place:
        return Place(self.path, self.rtx.line)

    def place_of_arg(self, index: int) -> Place:
        known = index < len(self.arg_lines)
        return Place(self.path, self.arg_lines[index] if known else self.rtx.line)


_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")


def is_integer(word: str) -> bool:
    """Whether the word is a decimal integer, the only kind that GCC reads."""
    return bool(_INTEGER.fullmatch(word))


def join_conditions(first: str, second: str) -> str:
    """Two C conditions joined with ``&&``, as by join_c_conditions. An empty condition is true."""
    if not first or first == second:
        return second
    return f"({first}) && ({second})" if second else first


def comma_list(text: str) -> list[str]:
    """The items of a comma-separated list. A final comma adds no item."""
    items = [item.strip() for item in text.split(",")]
    return items if items[-1] else items[:-1]


def template_lines(template: str) -> list[str]:
    """The lines of an ``@`` template, one for each alternative."""
    return [line for line in map(str.strip, template.removeprefix("@").split("\n")) if line]


def _by_name(names_by_format: dict[str, str]) -> dict[str, str]:
    return {name: letters for letters, names in names_by_format.items() for name in names.split()}


DIRECTIVES = _by_name(
    {
        "s": "include define_automaton automata_option",
        "L": "define_constants define_conditions",
        "sL": "define_enum define_c_enum",
        "iL": """define_mode_iterator define_code_iterator define_int_iterator define_mode_macro
            define_code_macro define_mode_attr define_code_attr define_int_attr""",
        "sEsTV": "define_insn",
        "sEsTsEsV": "define_insn_and_split",
        "sEsTssV": "define_insn_and_rewrite",
        "sEssV": "define_expand",
        "EsEs": "define_split define_peephole2",
        "EsTV": "define_peephole",
        "EssV": "define_cond_exec",
        "sEsE": "define_subst",
        "ssss": "define_subst_attr",
        "sssss": "define_register_constraint",
        "eE": "define_delay",
        "V": "define_asm_attributes",
        "ses": "define_predicate define_special_predicate",
        "sse": """define_attr define_enum_attr define_constraint define_memory_constraint
            define_special_memory_constraint define_relaxed_memory_constraint
            define_address_constraint""",
        "ss": """define_cpu_unit define_query_cpu_unit define_reservation exclusion_set
            presence_set final_presence_set absence_set final_absence_set""",
        "sies": "define_insn_reservation",
        "isss": "define_bypass",
    }
)

CODES = _by_name(
    {
        "": "pc cc0 return simple_return eh_return scratch nil const_double_zero",
        "i": "const_int reg match_dup",
        "s": "const_string symbol_ref match_test attr attr_flag",
        "e": """use clobber const mem label_ref strict_low_part neg not abs sqrt bswap bitreverse
            ffs clrsb clz ctz popcount parity high pre_dec pre_inc post_dec post_inc sign_extend
            zero_extend truncate float_extend float_truncate float fix unsigned_float unsigned_fix
            fract_convert unsigned_fract_convert sat_fract unsigned_sat_fract vec_duplicate ss_neg
            us_neg ss_abs ss_truncate us_truncate""",
        "ee": """set call cond_exec trap_if concat compare plus minus mult div mod udiv umod and
            ior xor ashift ashiftrt lshiftrt rotate rotatert smin smax umin umax smul_highpart
            umul_highpart copysign pre_modify post_modify lo_sum ne eq ge gt le lt geu gtu leu ltu
            ltgt ordered unordered uneq unge ungt unle unlt vec_select vec_concat vec_series ss_plus
            us_plus ss_minus us_minus ss_mult us_mult ss_div us_div ss_ashift us_ashift""",
        "eee": "if_then_else prefetch sign_extract zero_extract vec_merge fma",
        "E": "parallel sequence const_vector concatn addr_vec",
        "Ei": "unspec unspec_volatile",
        "ei": "subreg",
        "Ee": "cond",
        "is": "match_scratch",
        "iss": "match_operand",
        "isE": "match_operator match_parallel",
        "iE": "match_op_dup match_par_dup",
        "ss": "match_code set_attr eq_attr",
        "sE": "set_attr_alternative",
    }
)

# RTL codes whose arguments are not checked, since their formats vary by release or host.
FREE_FORM_CODES = frozenset(
    {
        "address",
        "addr_diff_vec",
        "asm_input",
        "asm_operands",
        "const_double",
        "const_fixed",
        "const_poly_int",
        "const_wide_int",
        "expr_list",
    }
)

DIRECTIVE_OPENING = re.compile(rf"\([ \t]*(?:{'|'.join(DIRECTIVES)})(?![\w-])")

_FORMATS = DIRECTIVES | CODES
_TYPES = {"e": Rtx, "E": tuple, "V": tuple, "L": tuple, "s": str, "T": str, "i": BareWord}
_NOUNS = {
    Rtx: "an expression in parentheses",
    tuple: "a vector in brackets",
    str: "a quoted string",
    BareWord: "a number or bare word",
}
_DEFAULTS = {"s": "", "T": "", "V": (), "e": Rtx("nil", None, (), 0)}


def complete(code: str, args: list[Any], path: str, line: int, truncated: bool = False) -> None:
    """Check ``args`` against the format of ``code``, and append the absent optional ones."""
    padding = _padding(code, tuple(map(type, args)), truncated)
    if isinstance(padding, str):
        raise InputError(path, line, padding)
    args += padding


@lru_cache(maxsize=4096)
def _padding(code: str, types: tuple[type, ...], truncated: bool) -> tuple[Any, ...] | str:
    """The defaults for the omitted arguments, or an error message if the format does not match."""
    letters = _FORMATS.get(code)
    if letters is None:
        return ()
    if code in ("and", "ior"):
        letters = letters.ljust(len(types), "e")
    if code == "define_register_constraint" and types[4:] == (BareWord,):
        letters = "ssssi"  # the last argument, an operand number, may be unquoted
    for position, (letter, found) in enumerate(zip(letters, types, strict=False), 1):
        if found is not _TYPES[letter]:
            wanted = _NOUNS[_TYPES[letter]]
            return f"argument {position} of `{code}` must be {wanted}, not {_NOUNS[found]}"
    if len(types) > len(letters):
        return f"`{code}` takes {len(letters)} arguments, not {len(types)}; is a `)` missing?"
    rest = letters[len(types) :]
    if truncated:
        return (None,) * len(rest)
    for position, letter in enumerate(rest, len(types) + 1):
        if letter not in _DEFAULTS or (letter == "e" and code in DIRECTIVES):
            return f"`{code}` lacks argument {position}, {_NOUNS[_TYPES[letter]]}"
    return tuple(_DEFAULTS[letter] for letter in rest)

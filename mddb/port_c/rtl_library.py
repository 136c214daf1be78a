"""Python versions of the functions and macros in GCC's rtl.h, rtlanal.cc and recog.cc.

Each function returns None if its result is unknown.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from inspect import signature

from mddb.description.rtx import OneOf, Rtx, const_int
from mddb.port_c import rtlanal
from mddb.port_c.paths import Path, UnreachableError
from mddb.port_c.values import Name, Value, enumerator, mode_size

_Function = Callable[[Path, Sequence[Value]], Value]

ORDERED = ("eq", "ne", "le", "lt", "ge", "gt", "leu", "ltu", "geu", "gtu")
COMPARISONS = (*ORDERED, "unordered", "ordered", "uneq", "unge", "ungt", "unle", "unlt", "ltgt")
SYMBOLIC = ("symbol_ref", "label_ref", "const", "high")
CONSTANT_CODES = ("const_int", "const_double", "const_vector", "const_wide_int", *SYMBOLIC)
# The RTL code of an unknown operator: anything except a register, memory or a constant.
SOME_OPERATOR = OneOf((None,))
_NO_OPERATORS = frozenset({"reg", "subreg", "mem", *CONSTANT_CODES})
_OPPOSITES = {"EQ": "NE", "LT": "GE", "GT": "LE", "LTU": "GEU", "GTU": "LEU"}
_OPPOSITES |= {"ORDERED": "UNORDERED"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_MODE_CLASS = re.compile(
    r"(?P<RANDOM>VOID|BLK)|(?P<CC>CC.*)|(?P<vector>V.*)?(?:(?P<INT>[QHSDTOX]I)|(?P<FLOAT>.F))"
)

CONSTANTS: dict[str, Value] = {
    "NULL_RTX": 0,
    "BITS_PER_UNIT": 8,
    "HOST_BITS_PER_WIDE_INT": 64,
    "reload_completed": 1,
    "reload_in_progress": 0,
    "lra_in_progress": 0,
    "flag_checking": 0,
    "REG_DEP_TRUE": 0,
    "REG_DEP_OUTPUT": 1,
    "REG_DEP_ANTI": 2,
    "MIN_DEP_WEAK": 1,
    "OP_IN": 0,
    "OP_OUT": 1,
    "OP_INOUT": 2,
    "pc_rtx": Rtx("pc"),
} | {f"const{name}_rtx": const_int(n) for name, n in {"0": 0, "1": 1, "2": 2, "m1": -1}.items()}

FUNCTIONS: dict[str, _Function] = {}


def _define(names: str, function: Callable[..., Value], *types: type) -> None:
    """Register a function under each of the space-separated C ``names``.

    The registered function returns None unless its arguments have the given ``types``.
    """
    parameters = list(signature(function).parameters.values())[1 : len(types) + 1]
    needed = sum(each.default is each.empty for each in parameters)

    def checked(path: Path, arguments: Sequence[Value]) -> Value:
        fit = needed <= len(arguments) <= len(types) and all(map(isinstance, arguments, types))
        return function(path, *arguments) if fit else None

    FUNCTIONS.update(dict.fromkeys(names.split(), checked))


def _code(path: Path, x: Rtx) -> Value:
    code = path.pick(x.code)
    return code and enumerator(code.upper())


def _has_code(codes: Sequence[str], path: Path, x: Rtx) -> bool | None:
    if x.code is SOME_OPERATOR and _NO_OPERATORS.issuperset(codes):
        return False
    if type(x.code) is OneOf and None not in x.code.options:
        verdicts = {each in codes for each in x.code.options}
        if len(verdicts) == 1:
            return verdicts.pop()
    code = path.pick(x.code)
    return code and code in codes


def _argument(path: Path, x: Rtx, index: int = 0) -> Value:
    found = path.pick(x.args[index]) if 0 <= index < len(x.args) else None
    return list(found) if type(found) is tuple else found  # A tuple means a symbolic value.


def _number(code: str, path: Path, x: Rtx) -> Value:
    return _argument(path, x) if x.code == code else None


def _regno(path: Path, x: Rtx) -> Value:
    """REGNO. If ``x`` is not a register the path ends, as a checking build of GCC would abort."""
    if path.pick(x.code) not in ("reg", None):
        raise UnreachableError
    return _register_number(path, x)


def _register_number(path: Path, x: Rtx) -> Value:
    """A register's number; None for a negative number, which marks an unknown register."""
    number = _number("reg", path, x)
    return None if type(number) is int and number < 0 else number


def _register(_: Path, mode: Value, number: int) -> Rtx:
    return _shared("reg", _bare(mode) if type(mode) is Name else None, int(number), 1)


@cache
def _shared(code: str, mode: str | None, *args: int) -> Rtx:
    """Interned RTL. Equal RTL is the same object, so that it can be used in cache keys."""
    return Rtx(code, mode, args)


def _same_object(path: Path, left: Rtx, right: Rtx) -> bool | None:
    """Whether two RTL pointers are equal. GCC interns integers and some registers."""
    codes = path.pick(left.code), path.pick(right.code)
    if None in codes:
        return None
    if codes[0] != codes[1]:
        return False
    if codes[0] not in ("const_int", "reg"):
        return left is right or None
    numbers = [path.pick(each.args[0]) if each.args else None for each in (left, right)]
    return None if None in numbers else numbers[0] == numbers[1]


def _operands(_: Path, insn: Rtx) -> list[Rtx] | None:
    return list(insn.args[1]) if insn.code in rtlanal.INSN_CODES else None


def _operand_types(_: Path, insn: Rtx) -> list[int] | None:
    if insn.code not in rtlanal.INSN_CODES:
        return None
    results = rtlanal.written(insn.args[0])
    return [CONSTANTS["OP_OUT" if each in results else "OP_IN"] for each in insn.args[1]]


def _in_range(_: Path, value: int, low: int, high: int) -> bool:
    return (int(value) - int(low)) % 2**64 <= (int(high) - int(low)) % 2**64


def _exact_log2(_: Path, value: int) -> int:
    bits = int(value) % 2**64
    return bits.bit_length() - 1 if bits.bit_count() == 1 else -1


def _uses_number(path: Path, number: int, x: Rtx) -> Value:
    return rtlanal.mentioned(_register(path, None, number), x)


def _vector_element(path: Path, x: Rtx, index: int, position: int) -> Value:
    vector = _argument(path, x, index)
    return vector[position] if type(vector) is list and 0 <= position < len(vector) else None


def _vector_length(path: Path, x: Rtx, index: int) -> int | None:
    vector = _argument(path, x, index)
    return len(vector) if type(vector) is list else None


def _bare(mode: Name) -> str:
    return mode.text.removesuffix("mode")


def _mode_class(_: Path, mode: Name) -> Value:
    parts = _MODE_CLASS.fullmatch(_bare(mode))
    if parts is None:
        return None
    prefix = "MODE_VECTOR_" if parts["vector"] else "MODE_"
    return enumerator(f"{prefix}{parts.lastgroup}")


def _in_classes(classes: str, path: Path, mode: Name) -> bool | None:
    found = _mode_class(path, mode)
    return found and found.text.removeprefix("MODE_") in classes.split()


def _zero(_: Path, mode: Name) -> Value:
    if re.fullmatch("[QHSDTOX]I|VOID", bare := _bare(mode)):
        return const_int(0)
    return _shared("const_vector" if bare.startswith("V") else "const_double", bare)


def has_mode(path: Path, x: Rtx, mode: Value = None) -> Value:
    """Whether an operand passes a predicate's test of its mode."""
    if mode in (None, enumerator("VOIDmode")) or x.mode == "VOID":
        return True
    return _bare(mode) == x.mode if x.mode and type(mode) is Name else path.unknown()


def _predicate(codes: Sequence[str], path: Path, x: Rtx, mode: Value = None) -> Value:
    return _has_code(codes, path, x) and has_mode(path, x, mode)


def _step(codes: Sequence[str], path: Path, x: Rtx, mode: Value = None) -> bool | None:
    if not (is_memory := _has_code(("mem",), path, x)):
        return is_memory
    address = _argument(path, x)
    return address and _has_code(codes, path, address)


_define("GET_CODE", _code, Rtx)
_define("GET_MODE", lambda _, x: x.mode and enumerator(f"{x.mode}mode"), Rtx)
_define("XEXP XINT", _argument, Rtx, int)
_define("PATTERN SET_DEST SUBREG_REG COND_EXEC_TEST", _argument, Rtx)
_define("SET_SRC COND_EXEC_CODE", lambda path, x: _argument(path, x, 1), Rtx)
_define("XVECEXP", _vector_element, Rtx, int, int)
_define("XVECLEN", _vector_length, Rtx, int)
_define("REGNO", _regno, Rtx)
_define("true_regnum reg_or_subregno", _register_number, Rtx)
_define("INTVAL UINTVAL", partial(_number, "const_int"), Rtx)
_define("GEN_INT", lambda _, value: const_int(int(value)), int)
_define("gen_rtx_REG", _register, object, int)
_define("CONST0_RTX", _zero, Name)
_define("GET_MODE_SIZE", lambda _, mode: mode_size(_bare(mode)), Name)
_define("GET_MODE_BITSIZE", lambda _, mode: (size := mode_size(_bare(mode))) and size * 8, Name)
_define("GET_MODE_CLASS", _mode_class, Name)
_define("SCALAR_INT_MODE_P", partial(_in_classes, "INT"), Name)
_define("FLOAT_MODE_P", partial(_in_classes, "FLOAT VECTOR_FLOAT"), Name)
_define("VECTOR_MODE_P", partial(_in_classes, "VECTOR_INT VECTOR_FLOAT"), Name)
_define("GET_RTX_NAME", lambda _, code: code.text.lower(), Name)
_define("reverse_condition", lambda _, code: enumerator(_OPPOSITES.get(code.text, "UNKNOWN")), Name)
_define("IN_RANGE", _in_range, int, int, int)
_define("exact_log2", _exact_log2, int)
_define("HARD_REGISTER_P", lambda _, x: True, Rtx)
_define("HARD_REGISTER_NUM_P", lambda _, number: True, int)
_define("preprocess_constraints", lambda _, insn: 0, Rtx)
_define("can_create_pseudo_p", lambda _: False)
_define("ARRAY_SIZE", lambda _, array: len(array), list)
_define("has_code", lambda path, x, codes: _has_code(codes.split(","), path, x), Rtx, str)
_define("is_mode", lambda _, x, mode: x.mode and x.mode == _bare(mode), Rtx, Name)
_define("has_mode", has_mode, Rtx, object)
_define("same_rtx", _same_object, Rtx, Rtx)
_define("operands_of", _operands, Rtx)
_define("operand_types_of", _operand_types, Rtx)
_define("subrtxes", lambda _, x: list(x.parts()), Rtx)
_define("single_set", lambda _, insn: rtlanal.single_set(insn) or 0, Rtx)
_define("pc_set", lambda _, insn: rtlanal.pc_set(insn) or 0, Rtx)
_define("any_condjump_p", lambda _, insn: rtlanal.is_condjump(insn), Rtx)
_define("get_call_rtx_from", lambda _, insn: rtlanal.call_in(insn) or 0, Rtx)
_define("regno_use_in", _uses_number, int, Rtx)
_define("reg_referenced_p", lambda _, x, pattern: rtlanal.referenced(x, pattern), Rtx, Rtx)
_define("rtx_equal_p", lambda _, x, y: rtlanal.rtx_equal(x, y), Rtx, Rtx)
_define("reg_mentioned_p", lambda _, x, y: rtlanal.mentioned(x, y), Rtx, Rtx)
_define("reg_overlap_mentioned_p", lambda _, x, y: rtlanal.overlaps(x, y), Rtx, Rtx)
_define("modified_in_p reg_set_p set_of", lambda _, x, insn: rtlanal.modified(x, insn), Rtx, Rtx)
_define("store_data_bypass_p", lambda _, x, y: rtlanal.store_data_bypass(x, y), Rtx, Rtx)
_define("if_test_bypass_p", lambda _, x, y: rtlanal.if_test_bypass(x, y), Rtx, Rtx)
_define("push_operand", partial(_step, ("pre_dec", "pre_modify")), Rtx, object)
_define("pop_operand", partial(_step, ("post_inc",)), Rtx, object)

for _names, _codes in {
    "REG_P": ("reg",),
    "MEM_P": ("mem",),
    "SUBREG_P": ("subreg",),
    "CONST_INT_P": ("const_int",),
    "CONST_SCALAR_INT_P": ("const_int", "const_wide_int"),
    "CONST_DOUBLE_P CONST_DOUBLE_AS_FLOAT_P": ("const_double",),
    "CONST_VECTOR_P": ("const_vector",),
    "SYMBOL_REF_P": ("symbol_ref",),
    "LABEL_REF_P": ("label_ref",),
    "CONSTANT_P": CONSTANT_CODES,
    "COMPARISON_P": COMPARISONS,
    "COMMUTATIVE_ARITH_P": ("plus", "mult", "and", "ior", "xor", "smin", "smax", "umin", "umax"),
    "NONJUMP_INSN_P": ("insn",),
    "JUMP_P": ("jump_insn",),
    "CALL_P": ("call_insn",),
    "INSN_P NONDEBUG_INSN_P": rtlanal.INSN_CODES,
}.items():
    _define(_names, partial(_has_code, _codes), Rtx)

for _names, _codes in {
    "general_operand": ("reg", "mem", *CONSTANT_CODES),
    "register_operand": ("reg",),
    "scratch_operand": ("reg", "scratch"),
    "immediate_operand": CONSTANT_CODES,
    "const_int_operand": ("const_int",),
    "const_scalar_int_operand": ("const_int", "const_wide_int"),
    "nonimmediate_operand": ("reg", "mem"),
    "nonmemory_operand": ("reg", *CONSTANT_CODES),
    "memory_operand": ("mem",),
    "ordered_comparison_operator": ORDERED,
    "comparison_operator": COMPARISONS,
}.items():
    _define(_names, partial(_predicate, _codes), Rtx, object)

"""Lowers tree-sitter's C++ parse trees to the nested tuples that `mddb.port_c.interpreter` runs.

The tuples have no declarations. A variable that shadows another is renamed, a reference becomes a
pointer, and each implicit conversion becomes an explicit cast.
"""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from mddb.ingest.gcc.c.sources import (
    CDefinition,
    CSources,
    children,
    declared_name,
    first_of_type,
    line_of,
    operator_of,
    parse,
    parse_body,
    parse_expression,
    text_of,
)
from mddb.port_c.arithmetic import (
    ANY_INTEGER,
    ANY_TYPE,
    BINARY,
    COMPARISONS,
    RESULT_TYPES,
    common_type,
    converted,
)
from mddb.port_c.values import Code, nodes_of

UNKNOWN = ("unknown",)
_NOTHING = ("block",)
_UNPARSED = ("unparsed",)
_LARGEST_ARRAY = 64
_MAX_EXPANSIONS = 200

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_INTEGER = re.compile(r"(?:0x([0-9a-f]{1,16})|0b([01]{1,64})|(0[0-7]{0,22})|(\d{1,20}))([ul]*)")
_DOUBLE = re.compile(r"\d{0,20}\.\d{0,20}(?:e[-+]?\d\d?)?")
_STRING = r'"(?:[^"\\\n]|\\.){0,200}+"'
# Object-like macros of GCC's hwint.h and ansidecl.h, and their replacements.
_SPELLINGS = {
    "ATTRIBUTE_UNUSED": "",
    "CONSTEXPR": "constexpr",
    "HOST_WIDE_INT": "long",
    "HOST_WIDE_INT_0": "0L",
    "HOST_WIDE_INT_0U": "0UL",
    "HOST_WIDE_INT_1": "1L",
    "HOST_WIDE_INT_1U": "1UL",
    "HOST_WIDE_INT_M1": "(-1L)",
    "HOST_WIDE_INT_M1U": "(-1UL)",
} | {f"HOST_WIDE_INT_PRINT_{each}": '"%d"' for each in ("DEC", "UNSIGNED", "HEX")}
_TYPE_WORDS = r"(?:unsigned|int|long|short|char|bool|double|\w+_t)\)"
_RESPELLED: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})\b"), lambda word: _SPELLINGS[word[0]]),
    # Rewrite `"a" MACRO` as `"a""" MACRO`: tree-sitter needs two string literals before a macro.
    (re.compile(rf"({_STRING})(?=\s+[A-Z_])"), r'\1""'),
    # tree-sitter would parse `(X) - 1` as a cast, so double the parentheses.
    (
        re.compile(
            rf"{_STRING}|(\((?:(?<!\w\()(?<!\w \()|(?<=return \())"
            rf"(?!{_TYPE_WORDS})[A-Za-z_]\w*\))(?=\s*[-+&*(])"
        ),
        lambda found: f"({found[1]})" if found[1] else found[0],
    ),
    (
        re.compile(r"\bFOR_EACH_SUBRTX(?:_VAR)? ?\((\w+), \w+, ([^,;]{1,200}), \w+\)"),
        r"for (rtx \1 : subrtxes (\2))",
    ),
)
# Functions of poly-int.h, such as known_eq, that are simple comparisons on plain numbers.
_POLY_TESTS = {"eq": "==", "ne": "!=", "le": "<=", "lt": "<", "gt": ">", "ge": ">="}
_OPERATORS = {f"{x}_{name}": op for x in ("known", "maybe") for name, op in _POLY_TESTS.items()}
_ASSIGNS = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--")

_TYPEDEFS = {
    "int8_t": "signed char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned",
    **dict.fromkeys(("int64_t", "ssize_t", "poly_int64"), "long"),
    **dict.fromkeys(("uint64_t", "size_t", "poly_uint64"), "unsigned long"),
    **{name: name for name in ("bool", "double", "float")},
}
# Types that need no conversion. A `wide_int_bitmask` is kept as an unbounded integer.
_UNCONVERTED = {"auto", "void", "rtx", "const_rtx", "tree", "machine_mode", "wide_int_bitmask"}


def unescaped(text: str) -> str:
    """The text of a C string literal with its backslash escapes decoded."""

    def character(escape: re.Match[str]) -> str:
        if escape[3] is not None:
            return _ESCAPED.get(escape[3], escape[3])
        return chr(int(escape[1], 8) if escape[1] else int(escape[2], 16))

    return _ESCAPE.sub(character, text) if "\\" in text else text


def respelled(text: str) -> str:
    """GCC's C++, rewritten so that tree-sitter parses it correctly. Lines keep their numbers."""
    for pattern, replacement in _RESPELLED:
        text = pattern.sub(replacement, text)
    return text


@cache
def type_named(text: str) -> str | None:
    """The name that `mddb.port_c.arithmetic` uses for a C type; None if it needs no conversion."""
    words = set(re.findall(r"\w+", text))
    if "*" in text or words & _UNCONVERTED:
        return None
    if known := words & _TYPEDEFS.keys():
        return _TYPEDEFS[known.pop()]
    size = next((each for each in ("char", "short", "long") if each in words), "")
    if "unsigned" in words:
        return f"unsigned {size}".strip()
    if size or words & {"int", "signed"}:
        return "signed char" if size == "char" and "signed" in words else size or "int"
    return ANY_INTEGER if "enum" in words else ANY_TYPE


def converting(kind: str | None, code: Code) -> Code:
    """The code wrapped in a cast to the type ``kind``, if needed. A list is cast item by item."""
    if kind is None or code == UNKNOWN or type(code) is str:
        return code
    if type(code) is tuple and code[0] == "list":
        return ("list", *(converting(kind, each) for each in code[1:]))
    if type(code) is int and type(same := converted(kind, code)) is int:
        return same
    return code if type(code) is tuple and code[:2] == ("cast", kind) else ("cast", kind, code)


class _Local(NamedTuple):
    """A local variable.

    ``kind`` is its base type, and ``levels`` its number of pointer and array levels.
    """

    name: str
    kind: str | None
    levels: int = 0
    is_reference: bool = False


class Lowering:
    """Lowers one definition or piece of code. ``sources`` supplies macros and parameter lists."""

    def __init__(self, sources: CSources | None = None) -> None:
        self._sources = sources
        self._scope: ChainMap[str, _Local] = ChainMap()
        self._locals: dict[str, _Local] = {}
        self._result: str | None = None
        self._inner_cases: list[Code | None] = []
        self._expansions = 0

    def statements(self, text: str) -> Code:
        try:
            return self._statement(parse_body(respelled(text)))
        except RecursionError:
            return _UNPARSED

    def expression(self, text: str) -> Code:
        """The code of an expression, or of an array's initialiser list."""
        if not text.lstrip().startswith("{"):
            return self.lower(parse_expression(respelled(text)))
        body = parse_body(respelled(f"int list[] = {text};"))
        return self.lower(first_of_type(body, "initializer_list"))

    def lower(self, node: Node | None) -> Code:
        """The code of a parsed expression."""
        try:
            return self._expression(node)
        except RecursionError:
            return UNKNOWN

    def function(self, definition: CDefinition) -> Code:
        function = first_of_type(parse(respelled(definition.text)), "function_definition")
        listed = function and first_of_type(function, "parameter_list")
        if function is None or listed is None:
            return UNKNOWN
        result = self._declared("", function, function.child_by_field_name("declarator"))
        self._result = None if result.levels else result.kind
        parameters, prologue = [], []
        for each in children(listed):
            local = self._declare(each, each.child_by_field_name("declarator"))
            parameters.append(local.name)
            if local.kind and local.name and not (local.levels or local.is_reference):
                variable = ("id", local.name)
                prologue.append(("=", variable, converting(local.kind, variable)))
        try:
            body = self._block(function.child_by_field_name("body"))
        except RecursionError:
            return UNKNOWN
        body = ("block", *prologue, body) if prologue else body
        return ("function", tuple(parameters), body, definition.place.path, definition.first_line)

    def macro(self, definition: CDefinition) -> Code:
        """The code of a macro. A function-like macro takes its arguments by value."""
        text = definition.replacement
        if text.lstrip().startswith("{"):
            code = self.expression(text)
        else:
            node = parse_expression(respelled(text))
            # A body such as `a + b`, without parentheses, is lowered to UNKNOWN, since its meaning
            # depends on where the macro is used. Comparisons are exempt.
            is_bare = node is not None and node.type == "binary_expression"
            code = UNKNOWN if is_bare and operator_of(node) not in COMPARISONS else self.lower(node)
        if definition.parameters is None:
            return code
        return ("macro", tuple(definition.parameters), _UNPARSED if _assigns(text) else code)

    def _declared(self, name: str, declaration: Node, declarator: Node | None) -> _Local:
        kind = type_named(text_of(declaration.child_by_field_name("type")))
        shapes = []
        while declarator is not None:
            shapes.append(declarator.type.removeprefix("abstract_"))
            inner = declarator.named_children[-1:] if shapes[-1] in _UNNAMED_INNER else [None]
            declarator = declarator.child_by_field_name("declarator") or next(iter(inner), None)
        levels = shapes.count("pointer_declarator") + shapes.count("array_declarator")
        # Treat a const reference as a plain value.
        is_constant = not levels and any(text_of(x) == "const" for x in declaration.children)
        return _Local(name, kind, levels, "reference_declarator" in shapes and not is_constant)

    def _declare(self, declaration: Node, declarator: Node | None) -> _Local:
        written = name = declared_name(declarator) if declarator else ""
        local = self._declared(name, declaration, declarator)
        while name and (name in self._scope or self._locals.get(name, local)[1:] != local[1:]):
            if (name := name + "'") not in self._locals:
                break
        self._scope[written] = self._locals[name] = local._replace(name=name)
        return self._locals[name]

    def _type(self, code: Code) -> str:
        """The type of an expression, as far as the declarations seen so far determine it."""
        match code:
            case ("cast", str(kind), _):
                return kind
            case ("id" | "[]", *_):
                return self._type_of_lvalue(code) or ANY_INTEGER
            case ("call", name, *_):
                return RESULT_TYPES.get(name, ANY_INTEGER)
            case (op, *_) if op in ("!", "==", "&&", "||", *COMPARISONS):
                return "int"
            case ("<<" | ">>", left, _):
                return common_type(self._type(left), "int")
            case (op, *_, left, right) if op in BINARY or op == "?:":
                return common_type(self._type(left), self._type(right))
            case ("balanced", kind, arm):
                return common_type(kind, self._type(arm))
        return "double" if type(code) is float else ANY_INTEGER if type(code) is tuple else "int"

    def _type_of_lvalue(self, code: Code) -> str | None:
        levels = 0
        while type(code) is tuple and code[0] == "[]" and type(code[2]) is not str:
            code, levels = code[1], levels + 1
        local = self._locals.get(code[1]) if type(code) is tuple and code[0] == "id" else None
        if local is None:
            return ANY_TYPE
        if local.is_reference:  # lowered to a pointer
            levels -= 1
        return local.kind if levels == local.levels else None

    def _expression(self, node: Node | None) -> Code:
        if node is None:
            return UNKNOWN
        lower = self._EXPRESSIONS.get(node.type)
        is_broken = node.has_error and any(each.is_error for each in node.children)
        if lower and (not is_broken or node.type in ("concatenated_string", "initializer_list")):
            return lower(self, node)
        return _UNPARSED if _assigns(text_of(node)) else UNKNOWN

    def _field(self, node: Node, name: str) -> Code:
        return self._expression(node.child_by_field_name(name))

    def _identifier(self, node: Node) -> Code:
        local = self._scope.get(name := text_of(node))
        if local is None:
            return ("id", name.rpartition("::")[2])
        return ("[]", ("id", local.name), 0) if local.is_reference else ("id", local.name)

    def _target(self, code: Code) -> Code:
        is_global = type(code) is tuple and code[0] == "id" and code[1] not in self._locals
        return ("global", code[1]) if is_global else code

    def _unary(self, node: Node) -> Code:
        operand = self._field(node, "argument")
        return {
            "!": ("!", operand),
            "-": ("-", 0, operand),
            "~": ("-", -1, operand),
            "&": ("address", self._target(operand)),
            "*": ("[]", operand, 0),
        }.get(operator_of(node), operand)

    def _binary(self, node: Node) -> Code:
        return _combined(operator_of(node), self._field(node, "left"), self._field(node, "right"))

    def _assigned(self, node: Node, target: Code, value: Code) -> Code:
        return (
            "=",
            self._target(target),
            converting(self._type_of_lvalue(target), value),
            line_of(node),
        )

    def _assignment(self, node: Node) -> Code:
        op, target, value = operator_of(node), self._field(node, "left"), self._field(node, "right")
        if op == "=":
            return self._assigned(node, target, value)
        if _has_effects(target):
            return _UNPARSED
        return self._assigned(node, target, _combined(op[:-1], target, value))

    def _update(self, node: Node) -> Code:
        target = self._field(node, "argument")
        if _has_effects(target):
            return _UNPARSED
        update = self._assigned(node, target, (operator_of(node)[0], target, 1))
        return update if node.children[0].type in ("++", "--") else ("first", target, update)

    def _choice(self, test: Code, then: Code, otherwise: Code) -> Code:
        arms = [
            arm if type(arm) is str or kind == "int" else ("balanced", kind, arm)
            for arm, other in ((then, otherwise), (otherwise, then))
            for kind in [common_type(self._type(other), "int")]
        ]
        return ("?:", test, *arms)

    def _call(self, node: Node) -> Code:
        function = node.child_by_field_name("function")
        listed = node.child_by_field_name("arguments")
        name = text_of(function)
        if name in ("gcc_assert", "gcc_checking_assert") or listed is None or function is None:
            return 0
        if expansion := self._expansion(name, listed):
            return self._expression(expansion)
        arguments = list(map(self._expression, children(listed)))
        if (builtin := self._builtin(name, arguments, node)) is not None:
            return builtin
        if function.type == "field_expression":
            if name.endswith(".to_constant"):
                return self._field(function, "argument")
            if hook := re.fullmatch(r"targetm\.(\w+)", name):
                return ("call", f"TARGET_{hook[1].upper()}", *arguments)
        kind = name.strip("()") if function.type == "parenthesized_expression" else "*"
        if len(arguments) == 1 and not kind.startswith("*") and kind not in self._scope:
            return converting(type_named(kind), arguments[0])  # a cast, misparsed as a call
        if name in self._scope or function.type not in _NAMES:
            pointer = self._expression(function)
            is_dereferenced = type(pointer) is tuple and pointer[::2] == ("[]", 0) and "*" in name
            return ("apply", pointer[1] if is_dereferenced else pointer, *arguments)
        for position in self._sources.references(name) if self._sources and arguments else ():
            if position < len(arguments):
                arguments[position] = ("address", self._target(arguments[position]))
        return ("call", name, *arguments)

    def _expansion(self, name: str, listed: Node) -> Node | None:
        """The parsed expansion of a macro call, if it pastes tokens or assigns; else None."""
        macro = self._sources.macro(name) if self._sources and name.isupper() else None
        if macro is None or macro.parameters is None or self._expansions > _MAX_EXPANSIONS:
            return None
        if not self._pastes(macro) and not _assigns(macro.replacement + text_of(listed)):
            return None
        self._expansions += 1
        return parse_expression(respelled(macro.expansion(map(text_of, children(listed)))))

    def _pastes(self, macro: CDefinition) -> bool:
        """Whether a macro, or any macro that it calls directly, uses ``##``."""
        called = re.findall(r"\b([A-Z_][A-Z_0-9]*) ?\(", macro.replacement)
        inner = map(self._sources.macro, called) if self._sources else ()
        return any(each and "##" in each.replacement for each in (macro, *inner))

    def _builtin(self, name: str, arguments: list[Code], node: Node) -> Code | None:
        """The code for a cast, or for a macro or template of GCC's own headers; else None."""
        match name, *arguments:
            case _, left, right if name in _OPERATORS:
                return _combined(_OPERATORS[name], left, right)
            case "MIN" | "MAX" | "std::min" | "std::max", left, right:
                test = ("<" if name.lower().endswith("min") else ">", left, right)
                return _UNPARSED if _has_effects(test) else self._choice(test, left, right)
            case "std::swap", first, second:
                kept = ("id", " swapped")
                moves = self._assigned(node, first, second), self._assigned(node, second, kept)
                return ("first", ("=", kept, first), *moves)
            case "COSTS_N_INSNS", count:
                return ("*", count, 4)
            case "HOST_WIDE_INT_C" | "HOST_WIDE_INT_UC", value:
                return converting("long" if name.endswith("_C") else "unsigned long", value)
            case _, value if cast := re.fullmatch(r"(?:(?:static|const)_cast|as_a) ?<(.*)>", name):
                return converting(type_named(cast[1]), value)
            case _, value if re.fullmatch(_TYPE_WORDS, f"{name})"):
                return converting(type_named(name), value)
        return None

    def _inner(self, node: Node) -> Code:
        inside = children(node)
        if len(inside) == 1 and inside[0].type == "declaration":  # as in `if (rtx x = ...)`
            return self._declaration(inside[0])
        if len(inside) == 1:
            return self._expression(inside[0])
        return _UNPARSED if _assigns(text_of(node)) else UNKNOWN

    def _subscript(self, node: Node) -> Code:
        indices = node.child_by_field_name("indices")
        return ("[]", self._field(node, "argument"), self._inner(indices) if indices else UNKNOWN)

    def _list(self, node: Node) -> Code:
        items = children(node)
        if any(each.type == "initializer_pair" for each in items):
            return UNKNOWN
        return ("list", *map(self._expression, items))

    _EXPRESSIONS: ClassVar[dict[str, Callable[["Lowering", Node], Code]]] = {
        "identifier": _identifier,
        "qualified_identifier": _identifier,
        "number_literal": lambda _, node: _number(text_of(node).lower().replace("'", "")),
        "char_literal": lambda _, node: _character(unescaped(text_of(node)[1:-1])),
        "string_literal": lambda _, node: unescaped(text_of(node)[1:-1]),
        "concatenated_string": lambda self, n: ("concat", *map(self._expression, children(n))),
        "initializer_list": _list,
        "true": lambda *_: 1,
        "false": lambda *_: 0,
        "null": lambda *_: 0,
        "parenthesized_expression": _inner,
        "condition_clause": _inner,
        "binary_expression": _binary,
        "unary_expression": _unary,
        "pointer_expression": _unary,
        "assignment_expression": _assignment,
        "update_expression": _update,
        "call_expression": _call,
        "cast_expression": lambda self, n: converting(
            type_named(text_of(n.child_by_field_name("type"))), self._field(n, "value")
        ),
        "subscript_expression": _subscript,
        "comma_expression": lambda self, n: (
            "[]",
            ("list", self._field(n, "left"), self._field(n, "right")),
            1,
        ),
        "field_expression": lambda self, n: (
            "[]",
            self._field(n, "argument"),
            text_of(n.child_by_field_name("field")),
        ),
        "conditional_expression": lambda self, n: self._choice(
            *(self._field(n, name) for name in ("condition", "consequence", "alternative"))
        ),
    }

    def _statement(self, node: Node | None) -> Code:
        if node is None:
            return _NOTHING
        if node.type in self._EXPRESSIONS:
            return self._expression(node)
        lower = self._STATEMENTS.get(node.type)
        if lower is None:
            return _UNPARSED
        if node.type not in _SCOPES:
            return lower(self, node)
        self._scope = self._scope.new_child()
        code = lower(self, node)
        self._scope = self._scope.parents
        return code

    def _part(self, node: Node, name: str) -> Code:
        return self._statement(node.child_by_field_name(name))

    def _sequence(self, nodes: list[Node]) -> Iterator[Code]:
        """The code of each statement. A label becomes a separate item before its statement."""
        for node in nodes:
            if node.type == "labeled_statement":
                label, *rest = children(node)
                yield ("label", text_of(label))
                yield from self._sequence(rest)
            elif (code := self._statement(node)) != 0:
                yield code

    def _block(self, node: Node | None) -> Code:
        lowered = list(self._sequence(children(node))) if node else []
        return lowered[0] if len(lowered) == 1 else ("block", *lowered)

    def _declaration(self, node: Node) -> Code:
        listed = node.children_by_field_name("declarator")
        declared = (each for each in listed if each.type != "function_declarator")
        assignments = [self._initialised(node, each) for each in declared]
        # Return a single assignment unwrapped, so that it has a value in `if (rtx x = ...)`.
        return assignments[0] if len(assignments) == 1 else ("block", *assignments)

    def _initialised(self, declaration: Node, declarator: Node) -> Code:
        initialiser = declarator.child_by_field_name("value") or declaration.child_by_field_name(
            "value"
        )
        if declarator.type == "init_declarator":
            declarator = declarator.child_by_field_name("declarator") or declarator
        value = self._expression(initialiser)
        local = self._declare(declaration, declarator)
        head = text_of(declaration).partition("=")[0]
        array = first_of_type(declarator, "array_declarator")
        size = self._field(array, "size") if array else None
        is_list = type(value) is tuple and value[0] == "list"
        if array == declarator and local.kind == "char" and (not initialiser or type(value) is str):
            value = ("buffer", value if initialiser else "")
        elif head.startswith("static") and not is_constant(head):
            value = UNKNOWN  # an earlier call may have changed a static variable
        elif array and not initialiser:
            value = ("array", min(size, _LARGEST_ARRAY) if type(size) is int else _LARGEST_ARRAY)
        elif local.is_reference:
            value = ("address", self._target(value))
        elif is_list and not array:
            value = UNKNOWN
        elif is_list or not local.levels:
            if is_list and type(size) is int and size <= _LARGEST_ARRAY and local.levels == 1:
                value += (0,) * (size + 1 - len(value))
            value = value if array and "*" in head else converting(local.kind, value)
        if "auto" in head.split():
            self._locals[local.name] = local._replace(kind=ANY_TYPE)
        return ("=", ("id", local.name), value, *([line_of(declarator)] if initialiser else []))

    def _if(self, node: Node) -> Code:
        test = self._field(node, "condition")
        branches = self._part(node, "consequence"), self._part(node, "alternative")
        return ("if", test, *branches, line_of(node))

    def _conditional_compilation(self, node: Node) -> Code:
        test, *inside = children(node)
        otherwise = node.child_by_field_name("alternative")
        then = ("block", *self._sequence([each for each in inside if each != otherwise]))
        known = self._expression(test) if test.type == "number_literal" else UNKNOWN
        return ("if", known, then, self._statement(otherwise))

    def _switch(self, node: Node) -> Code:
        subject, outer = self._field(node, "condition"), self._inner_cases
        self._inner_cases = []
        labels: list[tuple[Code | None, int]] = []
        body: list[Code] = ["block"]
        block = node.child_by_field_name("body")
        for each in children(block) if block else ():
            if each.type == "case_statement":
                label, statements = self._case(each)
                labels.append((label, len(body)))
                body += statements
            else:
                body += self._sequence([each])
        if self._inner_cases:  # A case label inside a nested block cannot be followed.
            body += [("break",), _UNPARSED]
            labels += [(label, len(body) - 1) for label in self._inner_cases]
        self._inner_cases = outer
        cases = tuple(each for each in labels if each[0] is not None)
        default = next((position for label, position in labels if label is None), len(body))
        return ("switch", subject, cases, default, tuple(body), line_of(node))

    def _case(self, node: Node) -> tuple[Code | None, list[Code]]:
        """A case's label, which is None for ``default``, and the statements after it."""
        value = node.child_by_field_name("value")
        label = self._expression(value) if value else None
        statements = children(node)[1:] if value else children(node)
        return label, list(self._sequence(statements))

    def _inner_case(self, node: Node) -> Code:
        label, statements = self._case(node)
        self._inner_cases.append(label)
        return ("block", *statements)

    def _loop(self, node: Node) -> Code:
        first = self._part(node, "initializer")
        test = self._field(node, "condition") if node.child_by_field_name("condition") else 1
        body, step = self._part(node, "body"), self._part(node, "update")
        changed = tuple(sorted(set(_changed((test, body, step)))))
        kind = "do" if node.type == "do_statement" else "loop"
        return ("block", first, (kind, test, body, step, changed))

    def _each(self, node: Node) -> Code:
        items = self._field(node, "right")
        local = self._declare(node, node.child_by_field_name("declarator"))
        if local.is_reference:
            return _UNPARSED
        return ("each", local.name, items, self._part(node, "body"))

    def _return(self, node: Node) -> Code:
        return ("return", converting(self._result, self._inner(node)), line_of(node))

    _STATEMENTS: ClassVar[dict[str, Callable[["Lowering", Node], Code]]] = {
        "compound_statement": _block,
        "expression_statement": lambda self, node: self._inner(node) if children(node) else 0,
        "else_clause": _block,
        "preproc_else": _block,
        "labeled_statement": lambda self, node: ("block", *self._sequence([node])),
        "declaration": _declaration,
        "if_statement": _if,
        "preproc_if": _conditional_compilation,
        "preproc_ifdef": _conditional_compilation,
        "preproc_elif": _conditional_compilation,
        "switch_statement": _switch,
        "case_statement": _inner_case,
        "for_statement": _loop,
        "while_statement": _loop,
        "do_statement": _loop,
        "for_range_loop": _each,
        "return_statement": _return,
        "break_statement": lambda *_: ("break",),
        "continue_statement": lambda *_: ("continue",),
        "goto_statement": lambda _, node: ("goto", text_of(node.child_by_field_name("label"))),
    }


_NAMES = ("identifier", "qualified_identifier", "template_function")
_UNNAMED_INNER = ("reference_declarator", "parenthesized_declarator")
_SCOPES = {"compound_statement", "for_range_loop"} | {
    f"{keyword}_statement" for keyword in ("if", "switch", "for", "while")
}


def is_constant(head: str) -> bool:
    """Whether a declaration, given by its text before the ``=``, declares a constant.

    ``const char *p`` is not constant. ``const char *names[]`` counts as constant, since ports write
    their string tables that way.
    """
    return bool(re.search(r"\bconst(?:expr)?\b", head if "[" in head else head.rpartition("*")[2]))


def _number(text: str) -> Code:
    """The code of an integer literal, with the type that C gives it."""
    if text.startswith(("-", "+")):
        value = _number(text[1:])
        if text[0] == "+":
            return value
        return ("-", 0, value) if type(value) is tuple else -value
    found = _INTEGER.fullmatch(text)
    if found is None:
        return float(text) if _DOUBLE.fullmatch(text) else UNKNOWN
    *digits, suffix = found.groups()
    value, base = next((int(x, n), n) for x, n in zip(digits, (16, 2, 8, 10), strict=True) if x)
    kinds = ("int", "unsigned", "long", "unsigned long")
    for kind in kinds[2:] if "l" in suffix else kinds:
        allowed = "u" in suffix or base != 10 if "unsigned" in kind else "u" not in suffix
        if allowed and converted(kind, value) == value:
            return value if kind == "int" else ("cast", kind, value)
    return UNKNOWN


def _character(text: str) -> Code:
    return ord(text) if len(text) == 1 and text.isascii() else UNKNOWN


def _combined(op: str, left: Code, right: Code) -> Code:
    if op == "!=":
        return ("!", ("==", left, right))
    if op in ("&&", "||") and _has_effects(right):
        right = ("!", ("!", right))
        return ("?:", left, right, 0) if op == "&&" else ("?:", left, 1, right)
    return (op, left, right) if op in BINARY or op in ("==", "&&", "||") else UNKNOWN


def _assigns(text: str) -> bool:
    return bool(_ASSIGNS.search(re.sub(rf"{_STRING}|'.'", "", text)))


def _has_effects(code: Code) -> bool:
    return any(node[0] in ("=", "address", "unparsed") for node in nodes_of(code))


def _changed(code: Code) -> Iterator[str]:
    """The variables that code assigns to, and the buffers that it prints to."""
    for node in nodes_of(code):
        prints = node[0] == "call" and node[1] in ("sprintf", "strcat") and len(node) > 2
        if prints or node[0] in ("=", "address"):
            target = node[2] if prints else node[1]
            while type(target) is tuple and target[0] in ("[]", "+", "first"):
                target = target[1]
            if type(target) is tuple and target[0] in ("id", "global") and target[1] != "operands":
                yield target[1]

"""The tables and columns that hold each entity of `mddb.description`.

Both the writer and the loader follow this layout. By default a field is stored in the column with
the same name, and ``place`` in ``file_id`` and ``line``. `LAYOUTS` lists only the exceptions:
references, conditions, lists, and a few renamed columns.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from mddb.description.features import CpuFeatures, Feature
from mddb.description.instructions import (
    Alternative,
    Attribute,
    FixedOperand,
    Instruction,
    MnemonicAlias,
    Operand,
    OperandChoice,
    OperandType,
    Pattern,
    RoleOperand,
    RoleUse,
    Setting,
)
from mddb.description.mc import Idiom, Register, VectorPseudo
from mddb.description.port_code import CEnumerator, CFunction, IssueRate
from mddb.description.scheduling import (
    Alias,
    Automaton,
    Case,
    Forwarding,
    Model,
    NamedReservation,
    Override,
    Processor,
    ProcessorAlias,
    SchedClass,
    Stage,
    Timing,
    TuneName,
    Unit,
    UnitRule,
    UnitUse,
)


class InColumn(NamedTuple):
    """The layout of a field that is stored in one column.

    ``name``      The column's name.
    ``holds``     The kind of value. A "name" refers to another entity, and is stored as its id.
    ``table``     The table of that other entity.
    ``computed``  True if nothing is stored. ``name`` is then an SQL expression on the row ``t``.
    """

    name: str
    holds: Literal["value", "flag", "hexadecimal", "place", "expression", "name"] = "value"
    table: str = ""
    computed: bool = False


class InRows(NamedTuple):
    """The layout of a list field, which is stored as one row for each item.

    ``table``     The table of those rows. The entity that has the field is their owner.
    ``item``      The items' entity class, or the column or pair of columns that holds an item.
    ``sorted_by`` The columns that order the rows, if the rows are not numbered.
    ``position``  The column that numbers the rows, if ``sorted_by`` is None.
    ``distinct``  True if equal items are stored once.
    ``length``    The owner's column for the list's length, which is null if the length is unknown.
    ``cut``       The name of the owner's field that is true if the list is truncated.
    ``only``      If several lists share the table, a (column, value) that selects this list's rows.
    ``nested``    For a list of lists, the column that numbers the inner lists, and its first value.
    ``single``    True if the field holds one item or None, instead of a list.
    """

    table: str
    item: type | InColumn | tuple[InColumn, InColumn]
    sorted_by: str | None = None
    position: str = "position"
    distinct: bool = False
    length: str | None = None
    cut: str | None = None
    only: tuple[str, object] | None = None
    nested: tuple[str, int] | None = None
    single: bool = False


class EntityLayout:
    """The layout of one entity class.

    ``table``   The table with a row for each entity.
    ``key``     The foreign key by which the rows of list fields refer to the entity. It maps each
                column of those rows to a column of ``table``.
    ``owner``   If ``table`` has no ``source_id``: a foreign key column, and the table that it
                refers to, through which the source is found.
    ``fields``  The layouts of the fields that are not stored in the default way.
    """

    def __init__(
        self,
        table: str,
        /,
        key: Mapping[str, str] | None = None,
        owner: tuple[str, str] | None = None,
        **fields: InColumn | InRows,
    ) -> None:
        self.table = table
        self.key = key or {f"{table}_id": "id"}
        self.owner = owner
        self.fields = fields


@cache
def fields_of(kind: Any) -> dict[str, InColumn | InRows]:
    """The layout of each field of an entity class, in the order of declaration."""
    fields: dict[str, InColumn | InRows] = {}
    for name, annotation in kind.__annotations__.items():
        if name in LAYOUTS[kind].fields:
            fields[name] = LAYOUTS[kind].fields[name]
        elif name == "place":
            fields[name] = InColumn(name, "place")
        else:
            fields[name] = InColumn(name, "flag" if annotation in (bool, bool | None) else "value")
    return fields


def tables_of(kind: Any) -> set[str]:
    """The tables that hold an entity and its lists."""
    tables = {LAYOUTS[kind].table}
    for field in fields_of(kind).values():
        if isinstance(field, InRows):
            tables |= tables_of(field.item) if isinstance(field.item, type) else {field.table}
    return tables


def _named(table: str, column: str = "") -> InColumn:
    return InColumn(column or f"{table}_id", "name", table)


def _expression(column: str) -> InColumn:
    return InColumn(column, "expression")


def _list(table: str, column: str) -> InRows:
    return InRows(table, InColumn(column))


def _set(table: str, item: InColumn | str) -> InRows:
    column = InColumn(item) if isinstance(item, str) else item
    return InRows(table, column, column.name, distinct=True)


_CLASS = _named("class")
_MODEL = _named("model")
_UNIT = _named("unit")
_CONDITION = _expression("condition_id")
_OPERAND = InColumn("operand")
_CONSTRAINT = InColumn("constraints")

LAYOUTS: dict[type[Any], EntityLayout] = {
    CFunction: EntityLayout("c_function"),
    CEnumerator: EntityLayout("c_enumerator"),
    IssueRate: EntityLayout("issue_rate"),
    Model: EntityLayout("model", unsupported_features=_set("unsupported_feature", "name")),
    Processor: EntityLayout("cpu", model=_MODEL),
    ProcessorAlias: EntityLayout("cpu_alias", processor=InColumn("cpu")),
    TuneName: EntityLayout("tune_name"),
    Feature: EntityLayout(
        "feature", implies=_set("feature_implication", _named("feature", "implied_id"))
    ),
    CpuFeatures: EntityLayout(
        "feature_set", features=_set("feature_set_member", _named("feature"))
    ),
    Automaton: EntityLayout("automaton"),
    Unit: EntityLayout(
        "unit",
        automaton=_named("automaton"),
        super_unit=_named("unit", "super_id"),
        members=InRows("unit_member", _named("unit", "member_id")),
        models=_set("unit_model", _MODEL),
        model_ids=_set("unit_model", "model_id"),
    ),
    UnitRule: EntityLayout(
        "unit_rule",
        units=_set("unit_rule_member", _UNIT)._replace(only=("pattern", 0)),
        patterns=_set("unit_rule_member", _UNIT)._replace(nested=("pattern", 1)),
    ),
    NamedReservation: EntityLayout("named_reservation"),
    SchedClass: EntityLayout(
        "class", condition=_CONDITION, model=_MODEL, cases=InRows("class_case", Case, "id")
    ),
    Case: EntityLayout(
        "class_case",
        condition=_CONDITION,
        members=InRows("class_case_member", _named("class", "member_id")),
        member_ids=_list("class_case_member", "member_id"),
    ),
    Alias: EntityLayout(
        "alias",
        owner=("class_id", "class"),
        sched_class=_CLASS,
        target=_named("class", "target_id"),
        model=_MODEL,
    ),
    Timing: EntityLayout(
        "timing",
        sched_class=_CLASS,
        model=_MODEL,
        alternatives=InRows("unit_use", UnitUse, length="alternatives", nested=("alternative", 0)),
        stages=InRows("stage", Stage, "id", length="stages", cut="more_stages"),
        more_stages=InColumn(
            "t.stages IS NULL AND EXISTS (SELECT 1 FROM stage WHERE timing_id = t.id)",
            "flag",
            computed=True,
        ),
        operand_cycles=InRows(
            "operand_cycle", InColumn("cycle"), position="operand", length="operand_cycles"
        ),
        bypasses=InRows("operand_cycle", InColumn("bypass"), position="operand", length="bypasses"),
    ),
    UnitUse: EntityLayout("unit_use", unit=_UNIT),
    Stage: EntityLayout("stage", units=InRows("stage_unit", _UNIT, length="units")),
    Forwarding: EntityLayout(
        "forwarding",
        model=_MODEL,
        producers=InRows("forwarding_producer", _CLASS, "class_id"),
        addends=InRows("forwarding_producer", InColumn("addend"), "class_id"),
        consumers=_set("forwarding_consumer", _CLASS),
        unused_writes=_set("unused_valid_write", _CLASS),
        producer_ids=_set("forwarding_producer", "class_id"),
        consumer_ids=_set("forwarding_consumer", "class_id"),
    ),
    Override: EntityLayout(
        "override",
        model=_MODEL,
        classes=InRows("override_class", _CLASS),
        instructions=_set("override_instruction", _named("instruction")),
        regexes=_list("override_regex", "regex"),
        itinerary_classes=_set("override_itinerary", _CLASS),
        class_ids=_list("override_class", "class_id"),
        instruction_ids=_set("override_instruction", "instruction_id"),
        itinerary_ids=_set("override_itinerary", "class_id"),
    ),
    Attribute: EntityLayout(
        "attribute", values=_list("attribute_value", "value"), default=_expression("default_id")
    ),
    Instruction: EntityLayout(
        "instruction",
        alternatives=InRows("alternative", Alternative, position="number"),
        operands=InRows("operand", Operand, "number"),
        operand_count=InColumn("operands"),
        def_count=InColumn("defs"),
        flags=_set("instruction_flag", "flag")._replace(length="flags"),
        tsflags=InColumn("tsflags", "hexadecimal"),
        implicit_uses=InRows(
            "implicit_register", InColumn("name"), length="implicit_uses", only=("role", "use")
        ),
        implicit_defs=InRows(
            "implicit_register", InColumn("name"), length="implicit_defs", only=("role", "def")
        ),
        itinerary=_named("class", "itinerary_id"),
        sched_classes=InRows("instruction_class", _CLASS),
        features=_set("instruction_feature", "name"),
        requirement=InRows("requirement", _CONDITION, "condition_id", single=True),
        class_ids=_list("instruction_class", "class_id"),
    ),
    Operand: EntityLayout(
        "operand",
        key={"instruction_id": "instruction_id", "operand": "number"},
        constraint=_CONSTRAINT,
        flags=_set("operand_flag", "flag"),
    ),
    Alternative: EntityLayout(
        "alternative",
        owner=("instruction_id", "instruction"),
        mnemonics=_list("mnemonic", "name"),
        settings=InRows("attribute_setting", Setting, "attribute_id"),
        choices=InRows("operand_choice", OperandChoice, "operand"),
        roles=InRows("role_use", RoleUse, "id"),
        aliases=InRows("mnemonic_alias", MnemonicAlias, "name"),
        requirement=_expression("requirement_id"),
    ),
    Setting: EntityLayout(
        "attribute_setting", attribute=_named("attribute"), value=_expression("value_id")
    ),
    OperandChoice: EntityLayout("operand_choice", number=_OPERAND, constraint=_CONSTRAINT),
    RoleUse: EntityLayout(
        "role_use", operands=InRows("role_operand", RoleOperand, "role, operand", distinct=True)
    ),
    RoleOperand: EntityLayout("role_operand", number=_OPERAND),
    MnemonicAlias: EntityLayout(
        "mnemonic_alias",
        key={"alternative_id": "alternative_id", "name": "name"},
        fixed=InRows("fixed_operand", FixedOperand, "operand"),
    ),
    FixedOperand: EntityLayout("fixed_operand", number=_OPERAND),
    OperandType: EntityLayout(
        "operand_type",
        types=_list("operand_value_type", "type"),
        body=_expression("body_id"),
        examples=_list("operand_example", "text"),
    ),
    Pattern: EntityLayout(
        "pattern",
        operators=InRows("pattern_operator", (InColumn("operator"), InColumn("type"))),
        types=_set("pattern_type", "type"),
        instructions=_set("pattern_instruction", "name"),
        operands=InRows("pattern_operand", (InColumn("name"), InColumn("type"))),
    ),
    Register: EntityLayout(
        "mc_register",
        units=_set("mc_register_unit", "unit"),
        asm_names=_set("mc_register_name", "name"),
        classes=_set("mc_register_class", "name"),
    ),
    Idiom: EntityLayout(
        "idiom",
        owner=("model_id", "model"),
        model=_MODEL,
        instructions=_set("idiom_instruction", _named("instruction")),
        condition=_CONDITION,
        uses=_set("idiom_use", "number"),
    ),
    VectorPseudo: EntityLayout(
        "vector_pseudo",
        owner=("base_id", "instruction"),
        name=_named("instruction", "pseudo_id"),
        base=_named("instruction", "base_id"),
        place=InColumn(
            "(SELECT path || ':' || line FROM instruction AS i JOIN file ON file.id = file_id"
            " WHERE i.id = t.pseudo_id)",
            "place",
            computed=True,
        ),
    ),
}

"""Create the schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("PRAGMA application_id = 0x6D646462")  # "mddb"
    _create_sources()
    _create_scheduling()
    _create_instructions()
    _create_derived()


def _create_sources() -> None:
    op.create_table(
        "source",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("compiler", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("partial", sa.Boolean, nullable=False),
        sa.Column("root", sa.Text),
        sa.Column("origin", sa.Text),
        sa.Column("tblgen", sa.Text),
        sa.Column("mddb_version", sa.Text, nullable=False),
        sa.Column("derived_version", sa.Integer, nullable=False),
    )
    op.create_index("source_by_name", "source", ["name"], unique=True)
    op.create_table(
        "source_detail",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "file",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("location", sa.Text),
        sa.Column("size", sa.Integer),
        sa.Column("mtime_ns", sa.Integer),
        sa.Column("sha256", sa.Text),
    )
    op.create_index("file_by_source_id", "file", ["source_id"])
    op.create_table(
        "expression",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("op", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("value", sa.Text),
        sa.Column("mode", sa.Text),
    )
    op.create_index("expression_by_source_id", "expression", ["source_id"])
    op.create_table(
        "expression_argument",
        sa.Column("expression_id", sa.Integer, sa.ForeignKey("expression.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("argument_id", sa.Integer, sa.ForeignKey("expression.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "c_function",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("purpose", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_scheduling() -> None:
    op.create_table(
        "model",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("attribute_id", sa.Integer, sa.ForeignKey("attribute.id")),
        sa.Column("issue_width", sa.Integer),
        sa.Column("micro_op_buffer_size", sa.Integer),
        sa.Column("load_latency", sa.Integer),
        sa.Column("high_latency", sa.Integer),
        sa.Column("mispredict_penalty", sa.Integer),
        sa.Column("complete", sa.Boolean),
        sa.Column("counts_from_acquire", sa.Boolean),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id")),
        sa.Column("line", sa.Integer),
    )
    op.create_index("model_by_source_id", "model", ["source_id"])
    op.create_table(
        "unsupported_feature",
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cpu",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id")),
        sa.Column("line", sa.Integer),
    )
    op.create_index("cpu_by_model_id", "cpu", ["model_id"])
    op.create_index("cpu_by_source_id", "cpu", ["source_id"])
    op.create_table(
        "tune_name",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("attribute", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("tune_name_by_source_id", "tune_name", ["source_id"])
    op.create_table(
        "automaton",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("automaton_by_source_id", "automaton", ["source_id"])
    op.create_table(
        "unit",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("automaton_id", sa.Integer, sa.ForeignKey("automaton.id")),
        sa.Column("count", sa.Integer),
        sa.Column("buffer_size", sa.Integer),
        sa.Column("super_id", sa.Integer, sa.ForeignKey("unit.id")),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id")),
        sa.Column("line", sa.Integer),
    )
    op.create_index("unit_by_source_id_name", "unit", ["source_id", "name"])
    op.create_table(
        "unit_member",
        sa.Column("unit_id", sa.Integer, sa.ForeignKey("unit.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("member_id", sa.Integer, sa.ForeignKey("unit.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unit_model",
        sa.Column("unit_id", sa.Integer, sa.ForeignKey("unit.id"), primary_key=True),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unit_rule",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("unit_rule_by_source_id", "unit_rule", ["source_id"])
    op.create_table(
        "unit_rule_member",
        sa.Column("unit_rule_id", sa.Integer, sa.ForeignKey("unit_rule.id"), primary_key=True),
        sa.Column("pattern", sa.Integer, primary_key=True),
        sa.Column("unit_id", sa.Integer, sa.ForeignKey("unit.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "named_reservation",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("regexp", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("named_reservation_by_source_id", "named_reservation", ["source_id"])
    op.create_table(
        "class",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("condition_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("form", sa.Text, nullable=False),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("repeat", sa.Integer, nullable=False),
        sa.Column("variadic", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id")),
        sa.Column("line", sa.Integer),
    )
    op.create_index("class_by_name", "class", ["name"])
    op.create_index("class_by_source_id_name", "class", ["source_id", "name"])
    op.create_table(
        "class_case",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sa.Column("condition_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("class_case_by_class_id", "class_case", ["class_id"])
    op.create_table(
        "class_case_member",
        sa.Column("class_case_id", sa.Integer, sa.ForeignKey("class_case.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("member_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alias",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sa.Column("target_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("alias_by_class_id", "alias", ["class_id"])
    op.create_table(
        "timing",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id")),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("latency", sa.Integer),
        sa.Column("uops", sa.Integer),
        sa.Column("regexp", sa.Text),
        sa.Column("alternatives", sa.Integer),
        sa.Column("stages", sa.Integer),
        sa.Column("operand_cycles", sa.Integer),
        sa.Column("bypasses", sa.Integer),
        sa.Column("unsupported", sa.Boolean, nullable=False),
        sa.Column("begin_group", sa.Boolean, nullable=False),
        sa.Column("end_group", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("timing_by_class_id_model_id", "timing", ["class_id", "model_id"])
    op.create_index("timing_by_source_id", "timing", ["source_id"])
    op.create_table(
        "unit_use",
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id"), primary_key=True),
        sa.Column("alternative", sa.Integer, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("unit_id", sa.Integer, sa.ForeignKey("unit.id"), nullable=False),
        sa.Column("cycle", sa.Integer, nullable=False),
        sa.Column("cycles", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "stage",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id"), nullable=False),
        sa.Column("cycles", sa.Integer),
        sa.Column("units", sa.Integer),
        sa.Column("time_inc", sa.Integer),
        sa.Column("reserved", sa.Boolean, nullable=False),
    )
    op.create_index("stage_by_timing_id", "stage", ["timing_id"])
    op.create_table(
        "stage_unit",
        sa.Column("stage_id", sa.Integer, sa.ForeignKey("stage.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("unit_id", sa.Integer, sa.ForeignKey("unit.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "operand_cycle",
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id"), primary_key=True),
        sa.Column("operand", sa.Integer, primary_key=True),
        sa.Column("cycle", sa.Integer),
        sa.Column("bypass", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "forwarding",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("cycles", sa.Integer, nullable=False),
        sa.Column("guard", sa.Text),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("unsupported", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("forwarding_by_source_id", "forwarding", ["source_id"])
    op.create_table(
        "forwarding_producer",
        sa.Column("forwarding_id", sa.Integer, sa.ForeignKey("forwarding.id"), primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sa.Column("addend", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("forwarding_producer_by_class_id", "forwarding_producer", ["class_id"])
    op.create_table(
        "forwarding_consumer",
        sa.Column("forwarding_id", sa.Integer, sa.ForeignKey("forwarding.id"), primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("forwarding_consumer_by_class_id", "forwarding_consumer", ["class_id"])
    op.create_table(
        "override",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id")),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("override_by_source_id", "override", ["source_id"])
    op.create_table(
        "override_class",
        sa.Column("override_id", sa.Integer, sa.ForeignKey("override.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "override_regex",
        sa.Column("override_id", sa.Integer, sa.ForeignKey("override.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("regex", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "override_instruction",
        sa.Column("override_id", sa.Integer, sa.ForeignKey("override.id"), primary_key=True),
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "override_itinerary",
        sa.Column("override_id", sa.Integer, sa.ForeignKey("override.id"), primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sqlite_with_rowid=False,
    )


def _create_instructions() -> None:
    op.create_table(
        "attribute",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("default_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("const", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("attribute_by_source_id", "attribute", ["source_id"])
    op.create_table(
        "attribute_value",
        sa.Column("attribute_id", sa.Integer, sa.ForeignKey("attribute.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "instruction",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("opcode", sa.Integer),
        sa.Column("operands", sa.Integer),
        sa.Column("defs", sa.Integer),
        sa.Column("size", sa.Integer),
        sa.Column("tsflags", sa.Text),
        sa.Column("flags", sa.Integer),
        sa.Column("implicit_uses", sa.Integer),
        sa.Column("implicit_defs", sa.Integer),
        sa.Column("operand_table", sa.Text),
        sa.Column("condition", sa.Text),
        sa.Column("itinerary_id", sa.Integer, sa.ForeignKey("class.id")),
        sa.Column("generic", sa.Boolean, nullable=False),
        sa.Column("transient", sa.Boolean, nullable=False),
        sa.Column("codegen_only", sa.Boolean, nullable=False),
        sa.Column("no_scheduling_info", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("instruction_by_name", "instruction", ["name"])
    op.create_index("instruction_by_source_id_name", "instruction", ["source_id", "name"])
    op.create_table(
        "instruction_flag",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("flag", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "instruction_feature",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "instruction_class",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "implicit_register",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("role", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "operand",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("role", sa.Text),
        sa.Column("type", sa.Text),
        sa.Column("kind", sa.Text),
        sa.Column("register", sa.Boolean),
        sa.Column("reg_class", sa.Text),
        sa.Column("predicate", sa.Text),
        sa.Column("constraints", sa.Text),
        sa.Column("tied_to", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "operand_flag",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("operand", sa.Integer, primary_key=True),
        sa.Column("flag", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alternative",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("asm", sa.Text),
        sa.Column("signature_id", sa.Integer, sa.ForeignKey("signature.id")),
    )
    op.create_index("alternative_by_instruction_id", "alternative", ["instruction_id"])
    op.create_index("alternative_by_signature_id", "alternative", ["signature_id"])
    op.create_table(
        "mnemonic",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("mnemonic_by_name", "mnemonic", ["name"])
    op.create_table(
        "attribute_setting",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("attribute_id", sa.Integer, sa.ForeignKey("attribute.id"), primary_key=True),
        sa.Column("value_id", sa.Integer, sa.ForeignKey("expression.id"), nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "operand_choice",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("operand", sa.Integer, primary_key=True),
        sa.Column("constraints", sa.Text, nullable=False),
        sa.Column("kinds", sa.Integer, nullable=False),
        sa.Column("same_as", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "role_use",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), nullable=False),
        sa.Column("signature_id", sa.Integer, sa.ForeignKey("signature.id")),
    )
    op.create_index("role_use_by_source_id_role", "role_use", ["source_id", "role"])
    op.create_table(
        "role_operand",
        sa.Column("role_use_id", sa.Integer, sa.ForeignKey("role_use.id"), primary_key=True),
        sa.Column("role", sa.Text, primary_key=True),
        sa.Column("operand", sa.Integer, primary_key=True),
        sa.Column("kinds", sa.Integer),
        sa.Column("code", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "operand_type",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("body_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("always", sa.Integer),
        sa.Column("possibly", sa.Integer),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("operand_type_by_source_id", "operand_type", ["source_id"])
    op.create_table(
        "operand_value_type",
        sa.Column(
            "operand_type_id", sa.Integer, sa.ForeignKey("operand_type.id"), primary_key=True
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pattern",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("name_inferred", sa.Boolean, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("condition", sa.Text),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("pattern_by_source_id_kind", "pattern", ["source_id", "kind"])
    op.create_table(
        "pattern_operator",
        sa.Column("pattern_id", sa.Integer, sa.ForeignKey("pattern.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("operator", sa.Text, nullable=False),
        sa.Column("type", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pattern_type",
        sa.Column("pattern_id", sa.Integer, sa.ForeignKey("pattern.id"), primary_key=True),
        sa.Column("type", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pattern_instruction",
        sa.Column("pattern_id", sa.Integer, sa.ForeignKey("pattern.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pattern_operand",
        sa.Column("pattern_id", sa.Integer, sa.ForeignKey("pattern.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("type", sa.Text),
        sqlite_with_rowid=False,
    )


def _create_derived() -> None:
    op.create_table(
        "signature",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
    )
    op.create_index("signature_by_source_id", "signature", ["source_id"])
    op.create_table(
        "outcome",
        sa.Column("signature_id", sa.Integer, sa.ForeignKey("signature.id"), primary_key=True),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), primary_key=True),
        sa.Column("rank", sa.Integer, primary_key=True),
        sa.Column("condition_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id")),
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id")),
        sa.Column("schedule_id", sa.Integer, sa.ForeignKey("schedule.id")),
        sa.Column("override_id", sa.Integer, sa.ForeignKey("override.id")),
        sqlite_with_rowid=False,
    )
    op.create_index("outcome_by_class_id_model_id", "outcome", ["class_id", "model_id"])
    op.create_table(
        "class_model",
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), primary_key=True),
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id")),
        sa.Column("signature_id", sa.Integer, sa.ForeignKey("signature.id")),
        sa.Column("instructions", sa.Integer),
        sa.Column("overridden", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_index("class_model_by_model_id", "class_model", ["model_id"])
    op.create_table(
        "class_attribute",
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sa.Column("attribute", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "schedule",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), nullable=False),
        sa.Column("latency", sa.Integer, nullable=False),
        sa.Column("uops", sa.Integer, nullable=False),
        sa.Column("throughput", sa.Float),
        sa.Column("begin_group", sa.Boolean, nullable=False),
        sa.Column("end_group", sa.Boolean, nullable=False),
    )
    op.create_index("schedule_by_model_id", "schedule", ["model_id"])
    op.create_table(
        "schedule_write",
        sa.Column("schedule_id", sa.Integer, sa.ForeignKey("schedule.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("step", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sa.Column("timing_id", sa.Integer, sa.ForeignKey("timing.id")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "schedule_read",
        sa.Column("schedule_id", sa.Integer, sa.ForeignKey("schedule.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), nullable=False),
        sa.Column("forwarding_id", sa.Integer, sa.ForeignKey("forwarding.id")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "short_name",
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("short_name_by_name", "short_name", ["name"])
    op.create_table(
        "search_key",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("search_key_by_key", "search_key", ["key"])

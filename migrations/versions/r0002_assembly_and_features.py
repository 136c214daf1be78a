"""Store what it takes to decode assembly and to know what a CPU has.

Only a new ingest can fill these tables; ``source.format`` tells which sources have had one.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("source", sa.Column("format", sa.Integer, nullable=False, server_default="1"))
    op.add_column("timing", sa.Column("retire_ooo", sa.Boolean))
    _create_features()
    _create_aliases()
    op.create_table(
        "unused_valid_write",
        sa.Column("forwarding_id", sa.Integer, sa.ForeignKey("forwarding.id"), primary_key=True),
        sa.Column("class_id", sa.Integer, sa.ForeignKey("class.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    _create_c_facts()
    _create_mc_info()
    _create_templates()


def _create_features() -> None:
    op.create_table(
        "feature",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("mode", sa.Boolean, nullable=False),
        sa.Column("optional", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("feature_by_source_id", "feature", ["source_id"])
    op.create_table(
        "feature_implication",
        sa.Column("feature_id", sa.Integer, sa.ForeignKey("feature.id"), primary_key=True),
        sa.Column("implied_id", sa.Integer, sa.ForeignKey("feature.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "feature_set",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("cpu", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_index("feature_set_by_source_id", "feature_set", ["source_id"])
    op.create_table(
        "feature_set_member",
        sa.Column("feature_set_id", sa.Integer, sa.ForeignKey("feature_set.id"), primary_key=True),
        sa.Column("feature_id", sa.Integer, sa.ForeignKey("feature.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "requirement",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("condition_id", sa.Integer, sa.ForeignKey("expression.id"), nullable=False),
        sqlite_with_rowid=False,
    )


def _create_aliases() -> None:
    op.create_table(
        "cpu_alias",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("cpu", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mnemonic_alias",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("asm", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index("mnemonic_alias_by_name", "mnemonic_alias", ["name"])
    op.create_table(
        "fixed_operand",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("operand", sa.Integer, primary_key=True),
        sa.Column("register", sa.Text),
        sa.Column("value", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_index("operand_type_by_name_source_id", "operand_type", ["name", "source_id"])
    op.create_table(
        "operand_example",
        sa.Column(
            "operand_type_id", sa.Integer, sa.ForeignKey("operand_type.id"), primary_key=True
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_c_facts() -> None:
    op.add_column("c_function", sa.Column("comment", sa.Text))
    op.add_column("c_function", sa.Column("text", sa.Text))
    op.create_table(
        "c_enumerator",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("attribute", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "issue_rate",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("cpu", sa.Text, primary_key=True),
        sa.Column("rate", sa.Integer, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )


def _create_mc_info() -> None:
    op.create_table(
        "mc_target",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("release", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mc_register",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("constant", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_table(
        "mc_register_unit",
        sa.Column("mc_register_id", sa.Integer, sa.ForeignKey("mc_register.id"), primary_key=True),
        sa.Column("unit", sa.Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mc_register_name",
        sa.Column("mc_register_id", sa.Integer, sa.ForeignKey("mc_register.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mc_register_class",
        sa.Column("mc_register_id", sa.Integer, sa.ForeignKey("mc_register.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "idiom",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("model_id", sa.Integer, sa.ForeignKey("model.id"), nullable=False),
        sa.Column("condition_id", sa.Integer, sa.ForeignKey("expression.id")),
        sa.Column("zero", sa.Boolean, nullable=False),
        sa.Column("file_id", sa.Integer, sa.ForeignKey("file.id"), nullable=False),
        sa.Column("line", sa.Integer, nullable=False),
    )
    op.create_table(
        "idiom_instruction",
        sa.Column("idiom_id", sa.Integer, sa.ForeignKey("idiom.id"), primary_key=True),
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "idiom_use",
        sa.Column("idiom_id", sa.Integer, sa.ForeignKey("idiom.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "vector_pseudo",
        sa.Column("base_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("pseudo_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("lmul", sa.Integer, nullable=False),
        sa.Column("sew", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_index("mc_register_by_source_id", "mc_register", ["source_id"])
    op.create_index("idiom_by_model_id", "idiom", ["model_id"])


def _create_templates() -> None:
    op.create_table(
        "template",
        sa.Column("alternative_id", sa.Integer, sa.ForeignKey("alternative.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("mnemonic", sa.Text),
        sa.Column("dialect", sa.Integer),
        sa.Column("operands", sa.Text, nullable=False),
        sa.Column("rest", sa.Text),
        sa.Column("implies", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "instruction_pattern",
        sa.Column("instruction_id", sa.Integer, sa.ForeignKey("instruction.id"), primary_key=True),
        sa.Column("pattern_id", sa.Integer, sa.ForeignKey("pattern.id"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "register_name",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "constraint_registers",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("constraints", sa.Text, primary_key=True),
        sa.Column("mask", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "c_code",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("code", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )

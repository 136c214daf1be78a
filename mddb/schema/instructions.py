"""Instructions with their operands, attributes, features and patterns, and how they are printed."""

from mddb.schema.columns import by, detail, entity, flag, integer, place, ref, text

attribute = entity(
    "attribute",
    ref("source"),
    text("name"),
    ref("expression", "default", null=True),
    flag("const"),
    *place(),
    by("source_id"),
)

attribute_value = detail(
    "attribute_value", ref("attribute", key=True), integer("position", key=True), text("value")
)

instruction = entity(
    "instruction",
    ref("source"),
    text("name"),
    integer("opcode", null=True),
    integer("operands", null=True),
    integer("defs", null=True),
    integer("size", null=True),
    # Hexadecimal text, since bit 63 does not fit SQLite's integers.
    text("tsflags", null=True),
    # The next three columns count this instruction's rows in instruction_flag and
    # implicit_register. Null means that the list is unknown.
    integer("flags", null=True),
    integer("implicit_uses", null=True),
    integer("implicit_defs", null=True),
    text("operand_table", null=True),
    text("condition", null=True),
    ref("class", "itinerary", null=True),
    flag("generic"),
    flag("transient"),
    flag("codegen_only"),
    flag("no_scheduling_info"),
    *place(),
    flag("sched_rw_unset", null=True),
    by("source_id", "name"),
    by("name"),
)

instruction_flag = detail("instruction_flag", ref("instruction", key=True), text("flag", key=True))

instruction_feature = detail(
    "instruction_feature", ref("instruction", key=True), text("name", key=True)
)

# The instruction's own SchedRW.
instruction_class = detail(
    "instruction_class", ref("instruction", key=True), integer("position", key=True), ref("class")
)

implicit_register = detail(
    "implicit_register",
    ref("instruction", key=True),
    text("role", key=True),
    integer("position", key=True),
    text("name"),
)

operand = detail(
    "operand",
    ref("instruction", key=True),
    integer("number", key=True),
    text("name", null=True),
    text("role", null=True),
    text("type", null=True),
    text("kind", null=True),
    flag("register", null=True),
    text("reg_class", null=True),
    text("predicate", null=True),
    text("constraints", null=True),
    integer("tied_to", null=True),
)

operand_flag = detail(
    "operand_flag",
    ref("instruction", key=True),
    integer("operand", key=True),
    text("flag", key=True),
)

# signature_id and alike_id are computed at ingest, as is role_use.signature_id.
# GCC alternatives are *alike* if they agree on everything that reservations test. alike_id is the
# first alternative of such a group, and is null in that first alternative.
alternative = entity(
    "alternative",
    ref("instruction"),
    integer("number"),
    text("asm", null=True),
    ref("signature", null=True),
    ref("expression", "requirement", null=True),
    ref("alternative", "alike", null=True),
    by("instruction_id"),
    by("signature_id"),
)

mnemonic = detail(
    "mnemonic",
    ref("alternative", key=True),
    integer("position", key=True),
    text("name"),
    by("name"),
)

# Another mnemonic of an instruction. A null asm means that only the mnemonic differs.
mnemonic_alias = detail(
    "mnemonic_alias",
    ref("alternative", key=True),
    text("name", key=True),
    text("asm", null=True),
    by("name"),
)

# An operand that has the same fixed register or value in every InstAlias with this mnemonic.
fixed_operand = detail(
    "fixed_operand",
    ref("alternative", key=True),
    text("name", key=True),
    integer("operand", key=True),
    text("register", null=True),
    integer("value", null=True),
)

attribute_setting = detail(
    "attribute_setting",
    ref("alternative", key=True),
    ref("attribute", key=True),
    ref("expression", "value"),
    *place(),
)

# The column kinds, here and in role_operand, is a bit mask from mddb.description.operand_kinds.
operand_choice = detail(
    "operand_choice",
    ref("alternative", key=True),
    integer("operand", key=True),
    text("constraints"),
    integer("kinds"),
    integer("same_as", null=True),
)

role_use = entity(
    "role_use",
    ref("source"),
    text("role"),
    ref("alternative"),
    ref("signature", null=True),
    by("source_id", "role"),
    by("alternative_id"),
)

role_operand = detail(
    "role_operand",
    ref("role_use", key=True),
    text("role", key=True),
    integer("operand", key=True),
    integer("kinds", null=True),
    text("code", null=True),
)

operand_type = entity(
    "operand_type",
    ref("source"),
    text("name"),
    text("kind"),
    ref("expression", "body", null=True),
    integer("always", null=True),
    integer("possibly", null=True),
    *place(),
    by("source_id"),
    by("name", "source_id"),
)

operand_value_type = detail(
    "operand_value_type", ref("operand_type", key=True), integer("position", key=True), text("type")
)

operand_example = detail(
    "operand_example", ref("operand_type", key=True), integer("position", key=True), text("text")
)

pattern = entity(
    "pattern",
    ref("source"),
    text("kind"),
    text("name", null=True),
    flag("name_inferred"),
    text("text"),
    text("result", null=True),
    text("condition", null=True),
    *place(),
    by("source_id", "kind"),
)

pattern_operator = detail(
    "pattern_operator",
    ref("pattern", key=True),
    integer("position", key=True),
    text("operator"),
    text("type", null=True),
)

pattern_type = detail("pattern_type", ref("pattern", key=True), text("type", key=True))

pattern_instruction = detail(
    "pattern_instruction", ref("pattern", key=True), text("name", key=True)
)

pattern_operand = detail(
    "pattern_operand",
    ref("pattern", key=True),
    integer("position", key=True),
    text("name"),
    text("type", null=True),
)


feature = entity(
    "feature",
    ref("source"),
    text("name"),
    flag("mode"),
    flag("optional"),
    *place(),
    by("source_id"),
)

feature_implication = detail(
    "feature_implication", ref("feature", key=True), ref("feature", "implied", key=True)
)

# The column cpu holds a name and not an id, since GCC's rows in the table cpu are computed later.
feature_set = entity("feature_set", ref("source"), text("cpu"), *place(), by("source_id"))

feature_set_member = detail(
    "feature_set_member", ref("feature_set", key=True), ref("feature", key=True)
)

requirement = detail("requirement", ref("instruction", key=True), ref("expression", "condition"))


mc_target = detail(
    "mc_target", ref("source", key=True), text("name", null=True), integer("release", null=True)
)

mc_register = entity(
    "mc_register",
    ref("source"),
    integer("number"),
    text("name"),
    flag("constant"),
    *place(),
    by("source_id"),
)

mc_register_unit = detail(
    "mc_register_unit", ref("mc_register", key=True), integer("unit", key=True)
)

mc_register_name = detail("mc_register_name", ref("mc_register", key=True), text("name", key=True))

mc_register_class = detail(
    "mc_register_class", ref("mc_register", key=True), text("name", key=True)
)

idiom = entity(
    "idiom",
    ref("model"),
    ref("expression", "condition", null=True),
    flag("zero"),
    *place(),
    by("model_id"),
)

idiom_instruction = detail(
    "idiom_instruction", ref("idiom", key=True), ref("instruction", key=True)
)

idiom_use = detail("idiom_use", ref("idiom", key=True), integer("number", key=True))

vector_pseudo = detail(
    "vector_pseudo",
    ref("instruction", "base", key=True),
    ref("instruction", "pseudo", key=True),
    integer("lmul"),
    integer("sew", null=True),
)


# The assembly that an alternative can print. A null mnemonic means that C code prints something
# that mddb could not work out.
template = detail(
    "template",
    ref("alternative", key=True),
    integer("position", key=True),
    text("mnemonic", null=True),
    integer("dialect", null=True),
    text("operands"),
    text("rest", null=True),
    text("implies", null=True),
)

instruction_pattern = detail("instruction_pattern", ref("instruction", key=True), ref("pattern"))

register_name = detail(
    "register_name",
    ref("source", key=True),
    integer("position", key=True),
    text("name"),
    integer("number"),
    integer("count"),
)

# The registers that a constraint allows. The mask is hexadecimal text, since it can exceed 64 bits.
constraint_registers = detail(
    "constraint_registers", ref("source", key=True), text("constraints", key=True), text("mask")
)

c_code = detail("c_code", ref("source", key=True), text("name", key=True), text("code"))

"""CPUs, units, scheduling classes, their timings, and forwarding rules."""

from mddb.schema.columns import by, detail, entity, flag, integer, place, ref, text

# For GCC, the rows of model, cpu and unit_model are derived from the reservations' conditions.
# attribute_id is the attribute that selects a GCC model; the model's name is its value.
model = entity(
    "model",
    ref("source"),
    text("name"),
    text("kind"),
    ref("attribute", null=True),
    integer("issue_width", null=True),
    integer("micro_op_buffer_size", null=True),
    integer("load_latency", null=True),
    integer("high_latency", null=True),
    integer("mispredict_penalty", null=True),
    flag("complete", null=True),
    flag("counts_from_acquire", null=True),
    *place(null=True),
    flag("checks_overlap", null=True),
    by("source_id"),
)

unsupported_feature = detail("unsupported_feature", ref("model", key=True), text("name", key=True))

# A CPU name. kind is one of:
# processor: an LLVM processor.
# tune: a GCC -mtune name.
# value: a value of the attribute that selects a GCC model.
# port: the name of a GCC port that has only one model.
cpu = entity(
    "cpu",
    ref("source"),
    text("name"),
    text("kind"),
    ref("model", null=True),
    *place(null=True),
    by("source_id"),
    by("model_id"),
)

cpu_alias = detail(
    "cpu_alias", ref("source", key=True), text("name", key=True), text("cpu"), *place()
)

tune_name = entity(
    "tune_name",
    ref("source"),
    text("name"),
    text("attribute"),
    text("value"),
    *place(),
    by("source_id"),
)

# The column cpu holds a name from the table cpu, or * for all of the port's CPUs.
issue_rate = detail(
    "issue_rate", ref("source", key=True), text("cpu", key=True), integer("rate"), *place()
)

automaton = entity("automaton", ref("source"), text("name"), *place(), by("source_id"))

unit = entity(
    "unit",
    ref("source"),
    text("name"),
    text("kind"),
    ref("automaton", null=True),
    integer("count", null=True),
    integer("buffer_size", null=True),
    ref("unit", "super", null=True),
    *place(null=True),
    by("source_id", "name"),
)

unit_member = detail(
    "unit_member", ref("unit", key=True), integer("position", key=True), ref("unit", "member")
)

unit_model = detail("unit_model", ref("unit", key=True), ref("model", key=True))

unit_rule = entity("unit_rule", ref("source"), text("kind"), *place(), by("source_id"))

# The units named in an exclusion_set, presence_set or absence_set. Rows with pattern = 0 are the
# set's first list, the units that it constrains. The second list's patterns are numbered from 1.
unit_rule_member = detail(
    "unit_rule_member",
    ref("unit_rule", key=True),
    integer("pattern", key=True),
    ref("unit", key=True),
)

named_reservation = entity(
    "named_reservation", ref("source"), text("name"), text("regexp"), *place(), by("source_id")
)

sched_class = entity(
    "class",
    ref("source"),
    text("name"),
    text("kind"),
    ref("expression", "condition", null=True),
    text("form"),
    ref("model", null=True),
    integer("repeat"),
    flag("variadic"),
    *place(null=True),
    by("source_id", "name"),
    by("name"),
)

class_case = entity(
    "class_case",
    ref("class"),
    ref("expression", "condition", null=True),
    *place(),
    by("class_id"),
)

class_case_member = detail(
    "class_case_member",
    ref("class_case", key=True),
    integer("position", key=True),
    ref("class", "member"),
)

alias = entity(
    "alias", ref("class"), ref("class", "target"), ref("model", null=True), *place(), by("class_id")
)

# The columns alternatives, stages, operand_cycles and bypasses are counts; null means unknown.
timing = entity(
    "timing",
    ref("source"),
    text("kind"),
    ref("class", null=True),
    ref("model", null=True),
    integer("latency", null=True),
    integer("uops", null=True),
    text("regexp", null=True),
    integer("alternatives", null=True),
    integer("stages", null=True),
    integer("operand_cycles", null=True),
    integer("bypasses", null=True),
    flag("unsupported"),
    flag("begin_group"),
    flag("end_group"),
    *place(),
    flag("retire_ooo", null=True),
    by("source_id"),
    by("class_id", "model_id"),
)

unit_use = detail(
    "unit_use",
    ref("timing", key=True),
    integer("alternative", key=True),
    integer("position", key=True),
    ref("unit"),
    integer("cycle"),
    integer("cycles"),
)

stage = entity(
    "stage",
    ref("timing"),
    integer("cycles", null=True),
    integer("units", null=True),
    integer("time_inc", null=True),
    flag("reserved"),
    by("timing_id"),
)

stage_unit = detail(
    "stage_unit", ref("stage", key=True), integer("position", key=True), ref("unit")
)

operand_cycle = detail(
    "operand_cycle",
    ref("timing", key=True),
    integer("operand", key=True),
    integer("cycle", null=True),
    text("bypass", null=True),
)

forwarding = entity(
    "forwarding",
    ref("source"),
    text("kind"),
    integer("cycles"),
    text("guard", null=True),
    ref("model", null=True),
    flag("unsupported"),
    *place(),
    by("source_id"),
)

forwarding_producer = detail(
    "forwarding_producer",
    ref("forwarding", key=True),
    ref("class", key=True),
    integer("addend"),
    by("class_id"),
)

unused_valid_write = detail(
    "unused_valid_write", ref("forwarding", key=True), ref("class", key=True)
)

forwarding_consumer = detail(
    "forwarding_consumer", ref("forwarding", key=True), ref("class", key=True), by("class_id")
)

override = entity(
    "override", ref("source"), text("kind"), ref("model", null=True), *place(), by("source_id")
)

override_class = detail(
    "override_class", ref("override", key=True), integer("position", key=True), ref("class")
)

override_regex = detail(
    "override_regex", ref("override", key=True), integer("position", key=True), text("regex")
)

override_instruction = detail(
    "override_instruction", ref("override", key=True), ref("instruction", key=True)
)

override_itinerary = detail("override_itinerary", ref("override", key=True), ref("class", key=True))

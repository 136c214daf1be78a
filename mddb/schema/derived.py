"""The tables that are derived at ingest: above all, each instruction's class on each model."""

from sqlalchemy import Boolean, Column, Float

from mddb.schema.columns import by, detail, entity, flag, integer, ref, text

# Alternatives with one signature have the same outcomes on every model.
signature = entity("signature", ref("source"), by("source_id"))

# What a signature gets on a model, read by rank until a condition holds; the last has none. A row
# with no class, timing or schedule, or no row, means that the description is silent. For a machine
# model class_id is the first write as listed; where a model has itineraries too, class_id and
# timing_id are theirs.
outcome = detail(
    "outcome",
    ref("signature", key=True),
    ref("model", key=True),
    integer("rank", key=True),
    ref("expression", "condition", null=True),
    ref("class", null=True),
    ref("timing", null=True),
    ref("schedule", null=True),
    ref("override", null=True),
    by("class_id", "model_id"),
)

# The classes that a model has. timing_id holds the numbers of a reservation, an itinerary class or
# a plain write. signature_id resolves a write or read as if an instruction listed it alone.
# Of the instructions whose SchedRW lists the class, an InstRW replaces it for `overridden`.
class_model = detail(
    "class_model",
    ref("class", key=True),
    ref("model", key=True),
    ref("timing", null=True),
    ref("signature", null=True),
    integer("instructions", null=True),
    integer("overridden", null=True),
    by("model_id"),
)

# The attribute values that a reservation's condition asks for.
class_attribute = detail(
    "class_attribute", ref("class", key=True), text("attribute", key=True), text("value", key=True)
)

# A list of writes and reads with every alias, sequence and variant resolved on one model.
schedule = entity(
    "schedule",
    ref("model"),
    integer("latency"),
    integer("uops"),
    Column("throughput", Float),
    flag("begin_group"),
    flag("end_group"),
    by("model_id"),
)

# A schedule's writes, by def index in position. A write's latency is the sum over its steps;
# class_id is the write as listed, and the timing's class is the leaf that it resolved to.
schedule_write = detail(
    "schedule_write",
    ref("schedule", key=True),
    integer("position", key=True),
    integer("step", key=True),
    ref("class"),
    ref("timing", null=True),
)

# A schedule's reads, by use index in position.
schedule_read = detail(
    "schedule_read",
    ref("schedule", key=True),
    integer("position", key=True),
    ref("class"),
    ref("forwarding", null=True),
)

# The parsed form of each different instruction.condition.
condition_tree = detail(
    "condition_tree", ref("source", key=True), text("text", key=True), ref("expression", "tree")
)

# A class's name without its prefix, in lower case.
short_name = detail("short_name", ref("class", key=True), text("name"), by("name"))

# Whatever a loose term could match in a source, so that a lookup can pass over the other sources.
# of_class marks a key that only the scheduling layer gives.
search_key = detail(
    "search_key",
    ref("source", key=True),
    text("key", key=True),
    Column("of_class", Boolean, nullable=False, server_default="0"),
    by("key"),
)

# The tables that are emptied before the classes are derived again.
OF_CLASSES = (
    short_name,
    outcome,
    class_model,
    class_attribute,
    schedule_write,
    schedule_read,
    schedule,
    signature,
)

"""The tables that are computed at ingest, chiefly each instruction's class on each model."""

from sqlalchemy import Boolean, Column, Float

from mddb.schema.columns import by, detail, entity, flag, integer, ref, text

# A signature is a group of alternatives that get the same classes on every model.
signature = entity("signature", ref("source"), by("source_id"))

# The classes that a signature can get on a model. Rows are tested in order of rank, and the first
# whose condition holds applies. The last row has no condition.
# The description gives no timing if there is no row, or if a row's class_id, timing_id and
# schedule_id are all null.
# For a machine model, class_id is the first write as listed. If the model also has itineraries,
# class_id and timing_id refer to the itinerary class and its entry.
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

# The classes that a model has.
# timing_id: the timing of a reservation, an itinerary class or a plain write.
# signature_id: the signature that an instruction would have if it listed only this write or read.
# instructions: the number of instructions whose SchedRW lists the class.
# overridden: the number of those instructions for which an InstRW replaces the class.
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

# The attribute values that a reservation's condition tests for.
class_attribute = detail(
    "class_attribute", ref("class", key=True), text("attribute", key=True), text("value", key=True)
)

# A schedule is a list of writes and reads with all aliases, sequences and variants resolved on one
# model.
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

# A schedule's writes. A WriteSequence has several steps, and its latency is their sum.
# position: the index of the def.
# class_id: the write as listed.
# timing_id: the timing of the plain write that the step resolves to.
schedule_write = detail(
    "schedule_write",
    ref("schedule", key=True),
    integer("position", key=True),
    integer("step", key=True),
    ref("class"),
    ref("timing", null=True),
)

# A schedule's reads. position is the index of the use.
schedule_read = detail(
    "schedule_read",
    ref("schedule", key=True),
    integer("position", key=True),
    ref("class"),
    ref("forwarding", null=True),
)

# The parse tree of each distinct value of instruction.condition.
condition_tree = detail(
    "condition_tree", ref("source", key=True), text("text", key=True), ref("expression", "tree")
)

# A class's name without its prefix, in lower case.
short_name = detail("short_name", ref("class", key=True), text("name"), by("name"))

# The names and words that an inexact query term can match in a source. A lookup uses them to skip
# sources that cannot match. of_class marks a key that comes only from the scheduling layer.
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

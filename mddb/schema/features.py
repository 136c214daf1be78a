"""Features, the CPUs that have them, and the instructions that need them."""

from mddb.schema.columns import by, detail, entity, flag, place, ref, text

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

# cpu is a name, since GCC's rows of the table cpu are derived.
feature_set = entity("feature_set", ref("source"), text("cpu"), *place(), by("source_id"))

feature_set_member = detail(
    "feature_set_member", ref("feature_set", key=True), ref("feature", key=True)
)

requirement = detail("requirement", ref("instruction", key=True), ref("expression", "condition"))

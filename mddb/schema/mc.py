"""What it takes to read LLVM's MCInsts."""

from mddb.schema.columns import by, detail, entity, flag, integer, place, ref, text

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

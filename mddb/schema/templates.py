"""What GCC's alternatives print, and the registers and C that it takes to decode that."""

from mddb.schema.columns import detail, integer, ref, text

# No mnemonic means that C code hides some of what the alternative prints.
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

# Hexadecimal text, since a port has more registers than an integer has bits.
constraint_registers = detail(
    "constraint_registers", ref("source", key=True), text("constraints", key=True), text("mask")
)

c_code = detail("c_code", ref("source", key=True), text("name", key=True), text("code"))

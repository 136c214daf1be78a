"""An attribute has another order than the C enum that it is cast from, or more values.

A port usually gets its `tune` or `cpu` attribute by casting a C variable, so the two lists are
matched by position alone. If they differ, -mtune for one CPU silently schedules for another.

Names are compared without their shared prefix, letter case or punctuation. The lists may spell a
CPU differently, so a value counts only if the enum has its name in another place. The enum may have
more members at its end. Nothing is reported unless the port's C was at hand when it was ingested.

A value that reservations test, and that comes after the enum's last member or in the place of one
such as `PROCESSOR_max`, is a finding too: no -mtune can select it.

Faulty, with `enum toy_tune_type { TUNE_SMALL, TUNE_BIG }`:

    (define_attr "tune" "big,small" (const (symbol_ref "(enum attr_tune) toy_tune")))

Fine: the same with `"small,big"`.
"""

from collections.abc import Iterator

from mddb.audit.finding import Finding, see
from mddb.audit.gcc_port import AuditedPort
from mddb.catalog.c_code import cast_enums
from mddb.description.instructions import Attribute
from mddb.description.port_code import CEnumerator
from mddb.names import loose, some

SEVERITY = "warning"


# Last words of enumerators that only mark the end of the enum, as in PROCESSOR_max.
_ENDS = ("max", "none", "last", "num", "count")


def check_gcc(port: AuditedPort) -> Iterator[Finding]:
    for name, enumerators in cast_enums(port.db, port.source).items():
        attribute = port.solver.port.attribute(name)
        yield from _out_of_order(port, attribute, enumerators)
        yield from _missing(port, attribute, enumerators)


def _missing(port: AuditedPort, attribute: Attribute, enum: list[CEnumerator]) -> Iterator[Finding]:
    is_end = enum[-1].name.rpartition("_")[2].lower() in _ENDS
    # A value that is left out earlier puts the later ones out of order.
    for value in attribute.values[len(enum) - is_end :]:
        key = port.model_ids.get(value)
        is_named = any(loose(each.name).endswith(loose(value)) for each in enum)
        if key and key not in port.empty_models and not is_named:
            message = (
                f"The enum that {attribute.name} is cast from has no member for {value}, so no"
                " -mtune selects that value, and GCC never uses its own reservations."
            )
            subject = f"{attribute.name}={value}"
            yield Finding(subject, message, enum[-1].place, [key], see([attribute]))


def _out_of_order(
    port: AuditedPort, attribute: Attribute, enum: list[CEnumerator]
) -> Iterator[Finding]:
    meant = _values_meant(attribute.values, enum)
    given = dict(zip(enum, [*attribute.values, *["no value"] * len(enum)], strict=False))
    if wrong := [each for each in meant if meant[each] != given[each]]:
        message = (
            f"The attribute {attribute.name} lists its values in another order than the enum that"
            f" it is cast from, so GCC takes {some(f'{x.name} for {given[x]}' for x in wrong)}."
        )
        touched = {value for each in wrong for value in (meant[each], given[each])}
        on = [key for name, key in port.model_ids.items() if name in touched]
        yield Finding(attribute.name, message, attribute.place, on, see(wrong))


def _values_meant(
    values: tuple[str, ...], enumerators: list[CEnumerator]
) -> dict[CEnumerator, str]:
    """For each enumerator, the longest of the values that its name ends with."""
    by_spelling = {loose(value): value for value in values}
    meant = {}
    for each in enumerators:
        parts = each.name.split("_")
        endings = (loose("".join(parts[at:])) for at in range(len(parts)))
        if value := next((by_spelling[end] for end in endings if end in by_spelling), None):
            meant[each] = value
    # Two enumerators can end alike, and the one in the value's own place is then the one meant.
    pairs = zip(enumerators, values, strict=False)
    placed = {value for each, value in pairs if meant.get(each) == value}
    return {each: value for each, value in meant.items() if value not in placed}

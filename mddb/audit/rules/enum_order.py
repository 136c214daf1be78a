"""An attribute's values do not line up with the C enum that the attribute is cast from.

A port usually gets its `tune` or `cpu` attribute by casting a C variable, so the two lists are
matched by position alone. If they differ, -mtune for one CPU silently schedules for another.

Names are compared without their shared prefix, letter case or punctuation. The lists may spell a
CPU differently, so a value is reported only if its name appears at another position in the enum.
The enum may have extra members at its end. The rule needs the port's C to have been ingested.

A value that reservations test is also reported if it lies past the enum's last member, or at the
position of an end marker such as `PROCESSOR_max`. No -mtune can select such a value.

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
    has_end_marker = enum[-1].name.rpartition("_")[2].lower() in _ENDS
    selectable = len(enum) - 1 if has_end_marker else len(enum)
    # Check only the values past the enum's last CPU. An enumerator that is missing earlier shifts
    # the later ones, which `_out_of_order` reports.
    for value in attribute.values[selectable:]:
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
    actual = dict(zip(enum, [*attribute.values, *["no value"] * len(enum)], strict=False))
    if wrong := [each for each in meant if meant[each] != actual[each]]:
        message = (
            f"The attribute {attribute.name} lists its values in another order than the enum that"
            f" it is cast from, so GCC takes {some(f'{x.name} for {actual[x]}' for x in wrong)}."
        )
        touched = {value for each in wrong for value in (meant[each], actual[each])}
        on = [key for name, key in port.model_ids.items() if name in touched]
        yield Finding(attribute.name, message, attribute.place, on, see(wrong))


def _values_meant(
    values: tuple[str, ...], enumerators: list[CEnumerator]
) -> dict[CEnumerator, str]:
    """Maps enumerators to the attribute values that they name, for misplaced values only.

    An enumerator names a value if it ends with that value; the longest match wins. A value is not
    misplaced if it is named by the enumerator with the same index.
    """
    by_spelling = {loose(value): value for value in values}
    meant = {}
    for each in enumerators:
        parts = each.name.split("_")
        endings = (loose("".join(parts[at:])) for at in range(len(parts)))
        if value := next((by_spelling[end] for end in endings if end in by_spelling), None):
            meant[each] = value
    # Two enumerators can have the same suffix. If either is in the right position, that is enough.
    pairs = zip(enumerators, values, strict=False)
    placed = {value for each, value in pairs if meant.get(each) == value}
    return {each: value for each, value in meant.items() if value not in placed}

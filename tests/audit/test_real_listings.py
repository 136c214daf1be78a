"""Slips in the compilers' own models that the rules on operands, flags and overrides find."""

from tests.audit.small_ports import findings, real_port, related


def warning_at(database, rule, place):
    [found] = (each for each in findings(database, rule) if each.where.endswith(place))
    assert found.severity == "warning"
    return found


def test_aarch64(real):
    database = real("llvm/AArch64")
    swap = warning_at(database, "operand-misalignment", "AArch64SchedNeoverseN2.td:861")
    typo = warning_at(database, "sibling-mismatch", "AArch64SchedA55.td:429")
    overlap = warning_at(database, "conflicting-definition", "AArch64SchedKryoDetails.td:1917")
    assert ("neoverse-n2" in swap.cpus, "LDRQpost" in related(swap)) == (True, True)
    assert "SMAXv4i32" in related(typo)
    assert "ST2Twov16b" in related(overlap)


def test_x86(real):
    database = real("llvm/X86")
    assert warning_at(database, "missing-memory-flag", "X86InstrMisc.td:304").subject == "MOVSB"


def test_rs6000(real):
    [found] = real_port(real, "rs6000", "operand-misalignment").values()
    assert found.where.endswith("rs6000/vsx.md:1216")
    assert "alternative 5 stores but has the type load" in found.message

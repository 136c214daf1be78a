"""Slips in the compilers' own models that the rules on coverage, names and memory forms find."""

import re

from tests.audit.small_ports import findings, related


def by_subject(database, rule):
    return {finding.subject: finding for finding in findings(database, rule)}


def test_i386(real):
    database = real("gcc/i386")
    gap = by_subject(database, "uncovered-instruction")["type=ssediv,memory=load on haswell"]
    name = by_subject(database, "name-contradicts-body")["hsw_sse_div_SF_load"]
    form = by_subject(database, "memory-form-faster")["slm_alu1_mem"]
    assert (gap.severity, "generic" in gap.cpus) == ("warning", True)
    assert {"hsw_sse_div_SF_load", "*fop_sf_1"} <= set(related(gap))
    assert gap.where.endswith("i386/haswell.md:521")
    assert name.where.endswith("i386/haswell.md:528")
    assert related(form) == ["slm_alu1_1"]


def test_haswells_divide_is_one_finding_for_each_line_to_edit(real):
    rows = real("gcc/i386").audit(cpu="haswell")
    divides = [row for row in rows if re.search("sse_?div", row.subject)]
    assert [row.subject for row in divides] == ["hsw_sse_div_SF_load", "hsw_sse_div_DF_load"]
    assert all(row.fix.replacements and row.also for row in divides)


def test_nothing_is_said_of_extensions_that_a_cpu_lacks(real):
    for cpu, absent in ("a64fx", "LDIAPPX"), ("falkor", "ADDHA_MPPZ_S"):
        rows = real("llvm/AArch64").audit(cpu=cpu, rules="uncovered-instruction")
        assert len(rows) > 0
        assert absent not in {name for row in rows for name in related(row)}


def test_aarch64(real):
    database = real("llvm/AArch64")
    gap = by_subject(database, "uncovered-instruction")["WriteLD on OryonModel"]
    name = by_subject(database, "name-contradicts-body")["Ampere1BWrite_19cyc_2BS_1X"]
    assert (gap.severity, gap.cpus, "LDRXui" in related(gap)) == ("warning", ["oryon-1"], True)
    assert gap.where.endswith("AArch64SchedOryon.td:225")
    assert name.where.endswith("AArch64SchedAmpere1B.td:493")

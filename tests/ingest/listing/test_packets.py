"""Hexagon's packets and hardware loops."""

import pytest

from mddb.ingest.listing import read_listing

ASSEMBLY = """
    { loop0(.L1,r7) }
.L1:
    {
        r0 = add(r0,r2)
        r2 = memw(r3++#4)  // a { in a comment
    } :endloop0
    { r1 = r0; jumpr r31 }
"""
DISASSEMBLY = """
00000000 <f>:
   0:\t08 c0 07 60\t6007c008 { \tloop0(0x4,r7) }
   4:\t00 42 00 f3\tf3004200 { \tr0 = add(r0,r2)
   8:\t22 c0 83 9b\t9b83c022   \tr2 = memw(r3++#4) }  :endloop0
   c:\t01 40 60 70\t70604001 { \tr1 = r0
  10:\t00 c0 9f 52\t529fc000   \tjumpr r31 }
"""


@pytest.mark.parametrize("text", [ASSEMBLY, DISASSEMBLY], ids=["assembly", "disassembly"])
def test_a_hardware_loop_goes_back_from_the_end_of_its_last_packet(text):
    found = read_listing(text, "t.s", "Hexagon").statements
    assert found[2].shown == "r2 = memw(r3++#4)"
    assert [each.joined for each in found] == [False, False, True, False, True]
    assert [(n, each.target) for n, each in enumerate(found) if each.loops_back] == [(2, 1)]

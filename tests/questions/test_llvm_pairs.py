import pytest

from mddb import QueryError


@pytest.fixture
def pair(both_terns):
    def ask(producer, consumer, cpu, **options):
        rows = both_terns.pair_latency(producer, consumer, source="llvm/Tern", cpu=cpu, **options)
        return [(row.use, row.latency, row.via) for row in rows]

    return ask


def test_itineraries_take_a_cycle_off_for_a_shared_bypass(pair):
    assert pair("LDW", "ADDrr", "tern1") == [("rs", 2, "forwarding"), ("rt", 2, "forwarding")]
    assert pair("LDW", "MULrr", "tern1", use="rs") == [("rs", 3, "itinerary")]


def test_a_use_that_is_read_too_late_falls_back_on_the_stages(pair):
    assert pair("ADDrr", "MADDrrr", "tern1", use="ra") == [("ra", 2, "fallback")]


def test_a_read_advance_applies_only_after_its_writes(pair):
    assert pair("LDW", "ADDrr", "tern2", use=1) == [("rs", 3, "read-advance")]
    assert pair("LDB", "ADDrr", "tern2", use="$rs") == [("rs", 5, "write")]


def test_an_advance_cannot_make_a_latency_negative(pair):
    assert pair("ADDrr", "MADDrrr", "tern2", use="ra") == [("ra", 0, "read-advance")]


def test_each_def_has_its_own_write(pair):
    assert pair("LDWpost", "MULrr", "tern2", def_=0, use=1) == [("rs", 4, "write")]
    assert pair("LDWpost", "MULrr", "tern2", def_=1, use=1) == [("rs", 1, "write")]


def test_a_compare_feeds_a_branch_through_an_implicit_register(both_terns):
    (row,) = both_terns.pair_latency("CMPrr", "BEQ", cpu="tern2")
    assert (row.def_, row.use, row.def_operand, row.latency) == ("FLAGS", "FLAGS", 2, 1)


def test_an_unknown_operand_lists_those_that_there_are(pair):
    with pytest.raises(QueryError, match=r"ADDrr has no register use called rx; it has rs \(1\)"):
        pair("LDW", "ADDrr", "tern2", use="rx")


def test_a_variant_is_a_list_of_outcomes(both_terns):
    rows = both_terns.latency("XORrr", cpu="tern2")
    assert [(row.latency, row.when) for row in rows] == [
        (0, "MI->getOperand(1).getReg() == MI->getOperand(2).getReg()"),
        (1, None),
    ]
    assert [
        r.latency for r in both_terns.latency("XORrr", cpu="tern2", assume=["IsZeroIdiom"])
    ] == [0]


def test_an_unsupported_write_is_a_labelled_fallback(both_terns):
    (row,) = both_terns.latency("FSQRT", cpu="tern2")
    assert (row.latency, row.via, row.uops) == (1, "fallback", None)


def test_a_write_says_how_many_of_its_instructions_are_overridden(both_terns):
    (row,) = both_terns.latency("WriteDiv")
    assert (row.latency, row.throughput, row.instructions, row.overridden) == (12, 10, 2, 1)


def test_a_write_as_consumer_stands_for_its_instructions(both_terns):
    rows = both_terns.bypass("WriteLoad", "WriteMulAdd")
    assert [(row.consumer, row.use, row.latency, row.default) for row in rows] == [
        ("MADDrrr", "ra", 1, 4)
    ]


def test_a_read_is_no_producer(both_terns):
    with pytest.raises(QueryError, match="ReadALU is a read"):
        both_terns.latency("ReadALU")


def test_explain_follows_an_alias_and_calls_the_number_declared(both_terns):
    row = both_terns.pair_latency("SHLri", "ADDri", cpu="tern2", explain=True)[0]
    texts = [step.text for step in row.steps]
    assert "WriteShift is an alias of T2Write_2cyc_Int0" in texts
    assert texts[-1] == "the declared latency is 2 cycles"


def test_only_the_flags_can_feed_an_arm_predicate(real):
    def feeding(producer):
        rows = real("llvm/ARM").pair_latency(producer, "ADDrr", cpu="cortex-a9", use="p.1")
        return {row.def_ for row in rows if row.feeds is not False}

    assert feeding("ADDrr") == {"s"}
    assert feeding("CMPrr") == {"CPSR"}


def test_flags_cannot_feed_an_address(real):
    rows = real("llvm/X86").pair_latency("ADD64rr", "ADD64rm", cpu="skylake")
    assert {row.feeds for row in rows if row.def_ == "EFLAGS"} == {False}
    assert any(row.feeds is not False and row.use == "src2.0" for row in rows)

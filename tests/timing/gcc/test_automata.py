"""GCC's rules for unit reservations, one by one and against a naive simulator."""

import random

import pytest

from tests.timing.descriptions import delay, issues, port

NDFA = '(automata_option "ndfa")'


def test_a_delay_names_the_units_that_account_for_it(described):
    db = described(port({"slow": "a, b*5", "late": "a, b", "both": "a + b", "other": "c"}))
    assert delay(db, "slow", "late") == (5, ["b"], "busy")
    assert delay(db, "late", "both") == (2, ["b", "a"], "busy")
    assert delay(db, "slow", "other") == (0, [], None)


def test_an_insn_may_slip_into_a_gap(described):
    db = described(port({"late": "nothing*3, a", "early": "a*3", "long": "a*4"}))
    assert issues(db, "late early") == [0, 0]
    assert issues(db, "late long") == [0, 4]


@pytest.mark.parametrize(("option", "expected"), [("", [0, 1]), (NDFA, [0, 0])])
def test_only_ndfa_revisits_a_choice(described, option, expected):
    assert issues(described(port({"any": "a | b", "one": "a"}, option)), "any one") == expected


def test_under_ndfa_a_later_insn_decides_what_an_earlier_one_took(described):
    db = described(port({"any": "a*3 | b*3", "one": "nothing, a"}, NDFA))
    held = [[(h.unit, h.cycle, h.cycles) for h in row.holds] for row in db.simulate("any", "one")]
    assert held == [[("b", 0, 3)], [("a", 1, 1)]]


def test_collapse_ndfa_is_noted(described):
    db = described(port({"any": "a | b"}, NDFA + '(automata_option "collapse-ndfa")'))
    assert any("GCC may wait longer" in note for note in db.hazard("any", "any").notes)


@pytest.mark.parametrize(
    ("automata", "expected"), [({"one": "a,b,c,d"}, 1), ({"one": "a,b", "two": "c,d"}, 0)]
)
def test_each_automaton_chooses_by_itself(described, automata, expected):
    db = described(port({"cross": "a + d", "paired": "(a + c) | (b + d)"}, automata=automata))
    assert delay(db, "cross", "paired")[0] == expected


@pytest.mark.parametrize(("earlier", "expected"), [("b | a", 0), ("b | a | c", 1)])
def test_the_first_reservation_with_the_same_alternatives_sets_the_order(
    described, earlier, expected
):
    db = described(port({"earlier": earlier, "any": "a | b", "one": "a"}))
    assert delay(db, "any", "one")[0] == expected


def test_exclusion_goes_both_ways_and_looks_at_later_cycles(described):
    db = described(port({"x": "nothing, a*2", "y": "nothing, b"}, '(exclusion_set "a" "b")'))
    assert delay(db, "x", "y") == (2, ["b"], "exclusion_set")
    assert delay(db, "y", "x") == (1, ["a"], "exclusion_set")


def test_absence_goes_one_way_and_needs_a_whole_pattern(described):
    db = described(port({"x": "a", "y": "b", "z": "c"}, '(absence_set "a" "b c")'))
    assert issues(db, "y x") == [0, 0]
    assert issues(db, "y z x") == [0, 0, 1]
    assert issues(db, "x y z") == [0, 0, 0]


def test_presence_sets_pool_their_patterns(described):
    sets = '(presence_set "a" "b") (presence_set "a" "c")'
    db = described(port({"x": "a", "y": "b", "z": "c", "w": "d"}, sets))
    assert [delay(db, first, "x")[0] for first in "yzw"] == [0, 0, None]
    assert delay(db, "x", "y") == (None, ["a"], "never")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("presence", None), ("final_presence", 0), ("absence", 0), ("final_absence", None)],
)
def test_only_final_sets_see_the_insns_own_units(described, kind, expected):
    db = described(port({"both": "a + b"}, f'({kind}_set "a" "b")'))
    assert issues(db, "both") == [expected]


def test_nothing_issues_after_an_insn_that_never_does(described):
    db = described(port({"x": "a", "w": "d"}, '(presence_set "a" "b")'))
    rows = [(row.issue, row.stall, row.cause) for row in db.simulate("w", "x", "w")]
    assert rows == [(0, 0, None), (None, None, "never"), (None, None, "never")]


def test_throughput_is_that_of_the_steady_state(described):
    expected = {
        "a, b*4": 4,
        "a | b | c": 1 / 3,
        "a*3 | b*3": 1.5,
        "a, nothing, a": 2,
        "nothing": None,
        "a | nothing": None,
        "d": None,
    }
    regexps = {f"r{number}": regexp for number, regexp in enumerate(expected)}
    db = described(port(regexps, '(presence_set "d" "c")'))
    assert [row.throughput for row in db.latency("class:*")] == list(expected.values())


AUTOMATA = {"left": "abc", "right": "de"}
SET_KINDS = ["exclusion", "presence", "final_presence", "absence", "final_absence"]


def random_reservations(rng):
    """Each is a list of alternatives, and each of those a set of (cycle, unit)."""
    pool = [
        frozenset((rng.randrange(3), rng.choice("abcde")) for _ in range(rng.randint(1, 3)))
        for _ in range(6)
    ]
    return {f"r{number}": rng.sample(pool, rng.randint(1, 3)) for number in range(16)}


def random_sets(rng):
    sets = []
    for kind in rng.sample(SET_KINDS, rng.randrange(4)):
        unit, *others = rng.sample("abc", 3)
        split = kind == "exclusion" or rng.random() < 0.5
        sets.append((kind, unit, [[other] for other in others] if split else [others]))
    return sets


def regexp_of(alternatives):
    def cycle(uses, number):
        return " + ".join(sorted(unit for at, unit in uses if at == number)) or "nothing"

    return " | ".join(f"({', '.join(cycle(uses, n) for n in range(3))})" for uses in alternatives)


def allowed(state, uses, sets):
    for cycle, unit in uses:
        for kind, own, patterns in sets:
            seen = state | uses if kind.startswith("final") else state
            holds = any(all((cycle, other) in seen for other in each) for each in patterns)
            if unit == own and holds != kind.endswith("presence"):
                return False
            if kind == "exclusion" and [unit] in patterns and (cycle, own) in state:
                return False
    return not state & uses


def naive_issues(reservations, sets, ndfa, sequence):
    def ways(name, units):
        shares = {
            other: [frozenset(use for use in uses if use[1] in units) for uses in alternatives]
            for other, alternatives in reservations.items()
        }
        return next(share for share in shares.values() if set(share) == set(shares[name]))

    states = {units: [frozenset()] for units in AUTOMATA.values()}
    cycles = [0]
    for name in sequence:
        for cycle in range(cycles[-1], cycles[-1] + 5):
            after = {
                units: [
                    state | uses
                    for state in set(open_states)
                    for way in ways(name, units)
                    if allowed(state, uses := {(at + cycle, unit) for at, unit in way}, sets)
                ][: None if ndfa else 1]
                for units, open_states in states.items()
            }
            if all(after.values()):
                states = after
                cycles.append(cycle)
                break
        else:
            break
    return cycles[1:] + [None] * (len(sequence) + 1 - len(cycles))


@pytest.mark.parametrize("seed", range(12))
def test_random_ports_agree_with_a_naive_simulator(described, seed):
    rng, ndfa = random.Random(seed), seed % 3 == 0
    reservations, sets = random_reservations(rng), random_sets(rng)
    more = NDFA * ndfa + "".join(
        f'({kind}_set "{unit}" "{", ".join(map(" ".join, patterns))}")'
        for kind, unit, patterns in sets
    )
    regexps = {name: regexp_of(alternatives) for name, alternatives in reservations.items()}
    db = described(port(regexps, more, {name: ",".join(u) for name, u in AUTOMATA.items()}))
    for _ in range(40):
        sequence = rng.choices(list(reservations), k=6)
        expected = naive_issues(reservations, sets, ndfa, sequence)
        rows = db.simulate(*sequence)
        assert [row.issue for row in rows] == expected, sequence
        assert delay(db, *sequence[:2])[0] == expected[1]
        held = [
            (hold.unit, row.issue + hold.cycle + offset)
            for row in rows
            for hold in row.holds
            for offset in range(hold.cycles)
        ]
        assert len(held) == len(set(held)), sequence

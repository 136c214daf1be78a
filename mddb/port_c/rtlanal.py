"""Python versions of the RTL analyses in rtlanal.cc and recog.cc.

A predicate returns None if its result is unknown. An insn is an `Rtx` with three arguments: its
pattern, its operands, and the results that have a ``REG_UNUSED`` note.
"""

from collections.abc import Iterable, Iterator

from mddb.description.rtx import Rtx

INSN_CODES = ("insn", "jump_insn", "call_insn")
AUTO_INCREMENTS = ("pre_inc", "pre_dec", "post_inc", "post_dec", "pre_modify", "post_modify")
_PARTS_OF = ("strict_low_part", "zero_extract", "sign_extract", "subreg")


def effects(pattern: Rtx) -> Iterator[Rtx]:
    """The sets, clobbers, uses and so on that make up a pattern."""
    if pattern.code == "parallel":
        for each in pattern.args[0]:
            yield from effects(each)
    elif pattern.code == "cond_exec":
        yield from effects(pattern.args[1])
    else:
        yield pattern


def written(pattern: Rtx) -> list[Rtx]:
    """The registers that are set, clobbered or auto-incremented."""
    targets = [_whole(each.args[0]) for each in effects(pattern) if each.code in ("set", "clobber")]
    targets += [each.args[0] for each in pattern.parts() if each.code in AUTO_INCREMENTS]
    return [each for each in targets if each.code == "reg"]


def read(pattern: Rtx) -> list[Rtx]:
    """The registers whose values are used."""
    if pattern.code == "parallel":
        return [each for part in pattern.args[0] for each in read(part)]
    if pattern.code == "cond_exec":
        return read(pattern.args[0]) + read(pattern.args[1])
    sources = [pattern]
    if pattern.code in ("set", "clobber"):
        target, *sources = pattern.args
        if target.code != "reg":
            sources.append(target)
    return [each for source in sources for each in source.parts() if each.code == "reg"]


def numbers(register: Rtx) -> range | None:
    """The numbers of the hard registers that a ``reg`` occupies; None if unknown."""
    first, count = register.args
    return range(first, first + count) if type(first) is int else None


def single_set(insn: Rtx) -> Rtx | None:
    """GCC's single_set: the insn's only ``set``, not counting sets of ``REG_UNUSED`` results."""
    pattern: Rtx = insn.args[0]
    if pattern.code != "parallel":
        return pattern if pattern.code == "set" else None
    others = [each for each in pattern.args[0] if each.code not in ("use", "clobber")]
    if any(each.code != "set" for each in others):
        return None
    if len(others) > 1:
        unused = insn.args[2]
        others = [each for each in others if not any(rtx_equal(each.args[0], x) for x in unused)]
    return others[0] if len(others) == 1 else None


def pc_set(insn: Rtx) -> Rtx | None:
    """The ``(set (pc) ...)`` of a jump, which must come first in the pattern; else None."""
    pattern: Rtx = insn.args[0]
    first = pattern.args[0][0] if pattern.code == "parallel" else pattern
    return first if first.code == "set" and first.args[0].code == "pc" else None


def is_condjump(insn: Rtx) -> bool:
    """Whether the insn is a conditional jump, as any_condjump_p."""
    jump = pc_set(insn)
    if jump is None or jump.args[1].code != "if_then_else":
        return False
    return any(arm.code == "pc" for arm in jump.args[1].args[1:])


def call_in(insn: Rtx) -> Rtx | None:
    return next((each for each in insn.args[0].parts() if each.code == "call"), None)


def rtx_equal(left: object, right: object) -> bool | None:
    if type(left) is Rtx and type(right) is Rtx:
        if left is right and left.code != "const_int":
            return True
        same_code = rtx_equal(left.code, right.code)
        return same_code and rtx_equal(left.args, right.args)
    if type(left) is tuple and type(right) is tuple:
        if len(left) != len(right):
            return False if left and right else None
        return _all(map(rtx_equal, left, right))
    return left == right if isinstance(left, int | str) and isinstance(right, int | str) else None


def mentioned(register: Rtx, within: Rtx) -> bool | None:
    if register.code != "reg":
        return _any(rtx_equal(register, each) for each in within.parts())
    registers = (each for each in within.parts() if each.code in ("reg", None))
    return _any(each.code and rtx_equal(register.args[0], each.args[0]) for each in registers)


def overlaps(register: Rtx, within: Rtx) -> bool | None:
    register = _whole(register)
    if register.code == "mem":
        return any(each.code == "mem" for each in within.parts())
    if register.code != "reg":
        return None if register.code is None else False
    registers = (each for each in within.parts() if each.code in ("reg", None))
    return _any(each.code and _share(register, each) for each in registers)


def referenced(register: Rtx, pattern: Rtx) -> bool | None:
    """Whether a pattern uses the value of a register."""
    if register.code != "reg":
        return None
    unshown = any(each.code is None for each in pattern.parts())
    return _any([*(_share(register, each) for each in read(pattern)), None if unshown else False])


def modified(value: Rtx, insn: Rtx) -> bool | None:
    """Whether an insn, or a pattern, writes a register that the value uses."""
    pattern = insn.args[0] if insn.code in INSN_CODES else insn
    return _any(overlaps(each, value) for each in written(pattern))


def store_data_bypass(producer: Rtx, consumer: Rtx) -> bool | None:
    """Whether the consumer only stores, and its addresses do not use the producer's results."""
    stores, results = _sets(consumer), _sets(producer)
    if not stores or not results:
        return False
    targets = [each.args[0] for each in stores]
    in_memory = _all(each.code and each.code == "mem" for each in targets)
    used = _any(mentioned(each.args[0], target) for each in results for target in targets)
    return _all((in_memory, None if used is None else not used))


def if_test_bypass(producer: Rtx, consumer: Rtx) -> bool | None:
    """Whether the consumer is an ``if_then_else`` whose arms do not use the producer's results."""
    choice = single_set(consumer)
    if choice is None or choice.args[1].code != "if_then_else":
        return False
    arms = choice.args[1].args[1:]
    used = _any(mentioned(each.args[0], arm) for each in _sets(producer) for arm in arms)
    return None if used is None else not used


def _sets(insn: Rtx) -> list[Rtx]:
    if only := single_set(insn):
        return [only]
    pattern = insn.args[0]
    return [x for x in pattern.args[0] if x.code == "set"] if pattern.code == "parallel" else []


def _whole(target: Rtx) -> Rtx:
    while target.code in _PARTS_OF:
        target = target.args[0]
    return target


def _share(left: Rtx, right: Rtx) -> bool | None:
    ours, theirs = numbers(left), numbers(right)
    if ours is None or theirs is None:
        return None
    return ours.start < theirs.stop and theirs.start < ours.stop


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return True if True in found else None if None in found else False


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True

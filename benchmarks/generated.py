"""Writes a GCC description of any size, to show that an ingest's cost grows in step with it.

At scale 1 it has about the size and shape of GCC's i386 port. Each further step of scale adds an
extension with its own insns, types, reservations and bypasses; the 25 CPUs stay the same.
"""

import random
from collections.abc import Iterator
from pathlib import Path

_CPUS = [f"core{number}" for number in range(25)]
_TYPES_PER_EXTENSION = 26  # Each has two reservations on each CPU.
_INSN_FORMS = 1_500  # Each of these, and of the others, is copied six times on average.
_OTHER_FORMS = 1_000
_OPERANDS = [("=r", "0", "r"), ("=m", "0", "rn"), ("=r", "r", "rm"), ("=v", "v", "vm")]

_PRELUDE = f"""\
(define_attr "cpu" "{",".join(_CPUS)}" (const (symbol_ref "wide_tune")))
(define_attr "mode" "none,QI,HI,SI,DI,SF,DF,V4SI,V2DI,V4SF,V2DF" (const_string "none"))
(define_attr "prefix" "plain,long" (const_string "plain"))
(define_attr "isa" "base,wide" (const_string "base"))
(define_attr "enabled" ""
  (if_then_else (eq_attr "isa" "wide") (symbol_ref "TARGET_WIDE") (const_int 1)))
(define_attr "unit" "integer,vector"
  (cond [(eq_attr "mode" "none,QI,HI,SI,DI") (const_string "integer")] (const_string "vector")))
(define_attr "memory" "none,load,store"
  (cond [(match_operand 0 "memory_operand") (const_string "store")
         (ior (match_operand 1 "memory_operand") (match_operand 2 "memory_operand"))
           (const_string "load")]
        (const_string "none")))
(define_attr "length" ""
  (plus (if_then_else (eq_attr "prefix" "long") (const_int 4) (const_int 2))
        (if_then_else (eq_attr "memory" "none") (const_int 0) (symbol_ref "address_size (insn)"))))

(define_register_constraint "r" "GENERAL_REGS" "")
(define_register_constraint "v" "VECTOR_REGS" "")
(define_memory_constraint "m" "" (match_code "mem"))
(define_constraint "n" "" (match_code "const_int"))
(define_predicate "source_operand"
  (ior (match_operand 0 "nonimmediate_operand") (match_code "const_int")))

(define_mode_iterator WORD [SI (DI "TARGET_64BIT")])
(define_mode_iterator SMALL [QI HI SI])
(define_mode_iterator VECTOR [V4SI V2DI V4SF (V2DF "TARGET_DOUBLE")])
(define_mode_attr suffix [(QI "b") (HI "w") (SI "l") (DI "q")
                          (V4SI "d") (V2DI "q") (V4SF "ps") (V2DF "pd")])
(define_code_iterator sum [plus minus])
(define_code_iterator extreme [smin smax])
(define_code_attr op [(plus "add") (minus "sub") (smin "min") (smax "max")])
"""


def write_port(folder: Path, scale: int) -> Path:
    """Write the port ``wide`` under ``folder``, the same each time, and return its main file."""
    rng = random.Random(0)
    port = folder / "wide"
    port.mkdir(parents=True, exist_ok=True)
    main, every_type = [_PRELUDE, *map(_automaton, _CPUS)], ["other"]
    for number in range(scale):
        name = f"x{number}"
        types = [f"{name}_kind{kind}" for kind in range(_TYPES_PER_EXTENSION)]
        every_type += types
        forms = [*_patterns(name, types, rng), *_pipelines(name, types, rng)]
        (port / f"{name}.md").write_text("\n".join(forms), encoding="utf-8")
        main.append(f'(include "{name}.md")')
    main.insert(0, f'(define_attr "type" "{",".join(every_type)}" (const_string "other"))')
    (port / "wide.md").write_text("\n".join(main) + "\n", encoding="utf-8")
    return port / "wide.md"


def _automaton(cpu: str) -> str:
    units = ",".join(f"{cpu}_{unit}" for unit in ("d0", "d1", "p0", "p1", "p2", "load"))
    return f"""(define_automaton "{cpu}")
(define_cpu_unit "{units}" "{cpu}")
(define_reservation "{cpu}_decode" "{cpu}_d0|{cpu}_d1")"""


def _patterns(extension: str, types: list[str], rng: random.Random) -> Iterator[str]:
    for number in range(_INSN_FORMS + _OTHER_FORMS):
        name, condition = f"{extension}_{number}_<code><mode>", f"TARGET_{extension}_{number % 40}"
        rows = rng.sample(_OPERANDS, rng.choice([1, 1, 1, 1, 1, 2, 2, 2, 3]))
        pattern = _pattern(name, rows, rng)
        if number < _INSN_FORMS:
            template = "".join(
                f"\n   <op><suffix>{number}\\t%0, %{n + 1}" for n in range(len(rows))
            )
            settings = _settings(len(rows), types, rng)
            yield f'(define_insn "{name}"\n  {pattern}\n  "{condition}"\n  "@{template}"{settings})'
        elif number % 4:
            yield f'(define_expand "{name}"\n  {pattern}\n  "{condition}"\n  {{ fix (operands); }})'
        else:
            yield f'(define_split\n  {pattern}\n  "{condition}"\n  [(use (match_dup 1))])'


def _pattern(name: str, rows: list[tuple[str, str, str]], rng: random.Random) -> str:
    mode, code = rng.choice(["WORD", "SMALL", "VECTOR"]), rng.choice(["sum", "extreme"])
    target, left, right = (",".join(column) for column in zip(*rows, strict=True))
    value = f"""({code}:{mode} (match_operand:{mode} 1 "register_operand" "{left}")
          (match_operand:{mode} 2 "source_operand" "{right}"))"""
    for _ in range(rng.randrange(4)):
        value = f"(unspec:{mode} [{value} (const_int {rng.randrange(64)})] {len(name)})"
    target = "=" + target.replace("=", "")
    return f"""[(set (match_operand:{mode} 0 "nonimmediate_operand" "{target}")
        {value})
   (clobber (reg:CC 17))]"""


def _settings(count: int, types: list[str], rng: random.Random) -> str:
    def listed(values: list[str]) -> str:
        return ",".join(rng.choices(values, k=count))

    kind = f'(set_attr "type" "{listed(types)}")'
    if rng.random() < 0.1:
        first, second = rng.sample(types, 2)
        kind = f"""(set (attr "type") (if_then_else (match_test "TARGET_SPLIT_{rng.randrange(4)}")
      (const_string "{first}") (const_string "{second}")))"""
    return f"""
  [{kind}
   (set_attr "isa" "{listed(["base", "wide"])}")
   (set_attr "prefix" "{listed(["plain", "long"])}")
   (set_attr "mode" "<MODE>")]"""


def _pipelines(extension: str, types: list[str], rng: random.Random) -> Iterator[str]:
    special = ['(eq_attr "memory" "load")', '(eq_attr "memory" "!none")']
    special += ['(eq_attr "unit" "vector")', '(eq_attr "mode" "DI,V2DI")']
    for cpu in _CPUS:
        for kind in types:
            usual = f'(eq_attr "cpu" "{cpu}") (eq_attr "type" "{kind}")'
            ports = "|".join(f"{cpu}_p{n}" for n in rng.sample(range(3), rng.randint(1, 3)))
            yield f"""(define_insn_reservation "{cpu}_{kind}_slow" {rng.randint(4, 9)}
  (and {usual} {rng.choice(special)})
  "{cpu}_decode, {cpu}_load*{rng.randint(2, 4)}, {ports}")
(define_insn_reservation "{cpu}_{kind}" {rng.randint(2, 3)} (and {usual})
  "{cpu}_decode, {ports}")"""
        first, second = rng.sample(types, 2)
        yield f'(define_bypass 1 "{cpu}_{first}" "{cpu}_{extension}_*")'
        yield f'(define_bypass 3 "{cpu}_{second}_slow" "{cpu}_{first}" "{cpu}_forwards_p")'

import pytest

from mddb.description.instructions import Attribute
from mddb.description.place import Place
from mddb.ingest.gcc.c.cpus import read_tunes
from mddb.ingest.gcc.c.sources import CSources

VALUES = ("fast", "slow_1", "Mixed")
ATTRIBUTES = [Attribute(name, VALUES, None, True, Place("x.md", 1)) for name in ("cpu", "tune")]

BLOCKS = """\
begin cpu quick
 cname fast
 alias rapid !swift
end cpu quick
# begin cpu gone
begin cpu slow-1
 tune for quick
end cpu slow-1
begin cpu third
 tune for slow-1
end cpu third
"""
ARRAY = """\
const pta processor_alias_table[] =
{
  /* {"gone", PROCESSOR_A, CPU_FAST, 0}, */
  {"quick", PROCESSOR_A, CPU_FAST,
   PTA_A | PTA_B},
  {"level", PROCESSOR_A, CPU_FAST, PTA_A
   | PTA_NO_TUNE},
  {"stray", PROCESSOR_A, CPU_UNLISTED, 0},
  {"generic", PROCESSOR_A, CPU_MIXED, 0},
  {"vendor", PROCESSOR_A, CPU_FAST, 0},
};
"""


def tunes(folder, port, files):
    port_folder = folder / "gcc/config" / port
    for name, text in files.items():
        (port_folder / name).resolve().parent.mkdir(parents=True, exist_ok=True)
        (port_folder / name).resolve().write_text(text)
    sources = CSources(port_folder / f"{port}.md", folder)
    names = [tune.record for tune in read_tunes(sources, ATTRIBUTES).found]
    assert set(sources.files) >= {name.place.path for name in names}
    return [(name.name, name.value, name.place.line) for name in names]


@pytest.mark.parametrize(
    ("port", "files", "expected"),
    [
        (
            "arm",
            {"arm-cpus.in": BLOCKS},
            [
                ("quick", "fast", 1),
                ("rapid", "fast", 1),
                ("swift", "fast", 1),
                ("slow-1", "fast", 6),
                ("third", "slow_1", 9),
            ],
        ),
        (
            "i386",
            {"../../common/config/i386/i386-common.c": ARRAY},
            [("quick", "fast", 4), ("generic", "Mixed", 9)],
        ),
        (
            "riscv",
            {
                "riscv-cores.def": 'RISCV_CORE("chip", "rv_a"\n  "_b", "series")\n',
                "riscv.cc": '\nriscv_tune_info_table[] = {\n{ "series", fast, &x },\n};\n'
                '{ "other", fast }',
            },
            [("chip", "fast", 1), ("series", "fast", 3)],
        ),
        (
            "aarch64",
            {"aarch64-cores.def": 'AARCH64_CORE("chip",  slow_1, fast, 8A)'},
            [("chip", "fast", 1)],
        ),
        (
            "rs6000",
            {
                "rs6000-cpus.def": 'RS6000_CPU ("any", PROCESSOR_ANY, 0)\n'
                'RS6000_CPU ("usual", PROCESSOR_USUAL, 0)',
                "rs6000.h": "#define PROCESSOR_ANY PROCESSOR_FAST\n"
                "#define PROCESSOR_USUAL PROCESSOR_FAST",
                "os.h": "#define PROCESSOR_USUAL PROCESSOR_MIXED",
            },
            [("any", "fast", 1)],
        ),
        ("mips", {}, []),
        ("toy", {"toy-cpus.def": 'TOY_CPU ("chip", PROCESSOR_FAST)'}, []),
    ],
)
def test_tables_give_names_with_their_values_and_lines(tmp_path, port, files, expected):
    assert tunes(tmp_path, port, files) == expected


def test_la464_is_scheduled_by_the_generic_reservations_that_come_before_its_own(real):
    for cpu in "la464", "loongarch":
        [row] = real("gcc/loongarch").latency("fmul.d $f0,$f0,$f1", cpu=cpu)
        assert (row.cpus, row.latency, row.class_) == (["loongarch"], 8, "generic_fmul_double")


def test_cores_that_only_c_tells_apart_have_models_of_their_own(real):
    rows = real("gcc/csky").latency("mult a0,a1,a2", cpu="ck802t")
    assert [(row.when, row.latency) for row in rows] == [(None, 2)]
    for cpu, cycles in ("ck803", 2), ("ck810", 1):  # the cost hook tests the architecture too
        pairs = real("gcc/csky").pair_latency("alu", "load", cpu=cpu)
        assert {(row.when, row.latency) for row in pairs} == {(None, cycles)}


def test_an_address_helper_with_many_paths_hides_no_template(real):
    assert {row.class_ for row in real("gcc/csky").latency("ldr.w", cpu="ck803")} >= {"ck803_load"}

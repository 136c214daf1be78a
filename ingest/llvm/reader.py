"""Reads one LLVM source: a target's ``.td`` files, or a saved dump of their records."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from mddb.description.instructions import Pattern
from mddb.description.mc import McInfo
from mddb.description.source import Description, Digests
from mddb.errors import InputError
from mddb.ingest.job import InstructionLayer, Job, ReadOptions
from mddb.ingest.llvm.normalise.features import FeatureReader, read_processor_aliases
from mddb.ingest.llvm.normalise.instructions import generic_order, read_instructions
from mddb.ingest.llvm.normalise.mc_info import read_idioms, read_mc_info
from mddb.ingest.llvm.normalise.mnemonics import with_aliases
from mddb.ingest.llvm.normalise.operands import read_operand_types
from mddb.ingest.llvm.normalise.patterns import MentionScanner, read_patterns, read_selections
from mddb.ingest.llvm.normalise.roles import with_roles
from mddb.ingest.llvm.normalise.scheduling import InstRegexes, with_scheduling
from mddb.ingest.llvm.tablegen import includes
from mddb.ingest.llvm.tablegen.dump import read_saved_dump
from mddb.ingest.llvm.tablegen.records import Records
from mddb.ingest.llvm.tablegen.tblgen import evaluate, installed, user_folders
from mddb.ingest.llvm.tablegen.written_patterns import find_templates
from mddb.ingest.text import digest_of, read_text

_OPCODES_DEF = "llvm/Support/TargetOpcodes.def"
_NO_GENERIC_ORDER = (
    f"the numbers of the generic opcodes are unknown: no {_OPCODES_DEF} at hand lists these ones; "
    "give the include folder of this LLVM release with -I"
)


def read(
    job: Job,
    options: ReadOptions,
    meanwhile: Callable[[], object] = lambda: None,
    stored: Callable[[], InstructionLayer] | None = None,
) -> Description:
    """Read a target's ``.td`` files through llvm-tblgen, or a saved dump of its records.

    ``meanwhile`` is called while tblgen runs. ``stored`` loads the instruction layer from the
    database. If that layer is still current, only the scheduling is read.
    """
    main = Path(os.path.abspath(job.path))
    if job.kind == "dump":
        return _read_dump(main, options)
    templates: list[Pattern] = []

    @cache
    def stored_layer() -> tuple[InstructionLayer, InstRegexes]:
        layer = stored() if stored else InstructionLayer()
        regexes = InstRegexes(layer.instructions)
        for regex in layer.regexes:
            regexes.matching(regex)  # cache now; the edited files will use most of them again
        return layer, regexes

    def while_tblgen_runs(files: Sequence[includes.TdFile]) -> None:
        target_files = (file for file in files if not file.shared)
        templates[:] = [
            each for f in target_files for each in find_templates(f.text, f.source.path)
        ]
        meanwhile()
        stored_layer()

    records, files, folders, warnings = evaluate(
        main, options, while_tblgen_runs, stored is not None
    )
    records.texts = {file.source.path: file.text for file in files if not file.shared}
    base = Description(
        compiler="llvm",
        kind="td",
        partial=False,
        root=str(includes.root_of(main)),
        files=[file.source for file in files],
        warnings=warnings,
        patterns=templates,
    )
    opcode_lists = _opcode_lists(folders)
    digest = _instruction_digest(base, records, opcode_lists)
    layer, regexes = stored_layer()
    if layer.digest == digest:
        base = base._replace(instructions=layer.instructions)
        description = with_scheduling(records, base, regexes)
        idioms = McInfo(None, None, idioms=tuple(read_idioms(records, description.models)))
        description = description._replace(mc_info=idioms, scheduling_only=True)
        records.clear()
    else:
        description = _complete(base, records, opcode_lists)
    return description._replace(digests=Digests(digest, _class_digest(description)))


def _instruction_digest(base: Description, records: Records, opcode_lists: Sequence[str]) -> str:
    """A digest of the inputs of the instruction layer, which holds everything except scheduling.

    It covers the records, and also the files whose text is searched to correct places.
    """
    names = Counter(os.path.basename(file.path) for file in base.files)
    with_instructions = {record.place.path for record in records.derived("Instruction")}
    texts = [
        file.sha256
        for file in base.files
        if file.path in with_instructions or names[os.path.basename(file.path)] > 1
    ]
    locations = [file.location for file in base.files]
    return digest_of(records.digest, texts, locations, base.patterns, base.warnings, opcode_lists)


def _class_digest(description: Description) -> str:
    """A digest of the idioms, and of what `mddb.timing.llvm.derive` uses to assign classes.

    Latencies and other numbers are left out, so editing them does not change the digest.
    """
    return digest_of(
        [(each.model, each.condition, each.zero) for each in info.idioms]
        if (info := description.mc_info)
        else None,
        [(each.name, each.kind) for each in description.models],
        [
            (
                each._replace(place=None, cases=()),
                [(case.condition, case.members) for case in each.cases],
            )
            for each in description.classes
        ],
        [(each.sched_class, each.target, each.model) for each in description.aliases],
        [
            (t.kind, t.sched_class, t.model, t.unsupported, t.latency is None, t.uops is None)
            for t in description.timings
        ],
        [(each.consumers, each.model, each.unsupported) for each in description.forwardings],
        [
            (each.model, each.classes, " ".join(each.instructions), each.itinerary_classes)
            for each in description.overrides
        ],
    )


def _read_dump(location: Path, options: ReadOptions) -> Description:
    records, source = read_saved_dump(location)
    base = Description(compiler="llvm", kind="dump", partial=False, root=None, files=[source])
    folders = [*user_folders(options), *filter(None, (each.include_folder for each in installed()))]
    return _complete(base, records, _opcode_lists(folders))


def _complete(base: Description, records: Records, opcode_lists: Sequence[str]) -> Description:
    """The description ``base``, completed with everything that the records define."""
    if not records.derived("Instruction"):
        raise InputError(records.path, None, "has no instructions, so it is not an LLVM target")
    orders = (generic_order(records, text) for text in opcode_lists)
    generic_names = next((names for names in orders if names is not None), None)
    scanner = MentionScanner(records)
    selections = read_selections(records, scanner)
    instructions = read_instructions(records, selections, generic_names)
    instructions = with_roles(records, instructions, selections)
    instructions = with_aliases(records, instructions)
    features = FeatureReader(records)
    instructions = features.with_requirements(instructions, selections)
    scheduling = with_scheduling(records, base._replace(instructions=instructions))
    warnings = list(base.warnings)
    if generic_names is None:
        warnings.append(_NO_GENERIC_ORDER)
    description = scheduling._replace(
        warnings=warnings,
        operand_types=read_operand_types(records),
        patterns=[*read_patterns(records, selections, scanner), *base.patterns],
        features=features.features(),
        cpu_features=features.cpu_features(),
        processor_aliases=read_processor_aliases(records, scheduling.processors),
        mc_info=read_mc_info(records, instructions, scheduling.models),
    )
    records.clear()
    return description


def _opcode_lists(folders: Sequence[Path]) -> list[str]:
    """The text of each TargetOpcodes.def in the folders."""
    found = filter(None, (includes.look_up(_OPCODES_DEF, [folder]) for folder in folders))
    return [read_text(location, str(location))[0] for location in found]

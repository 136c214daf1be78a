"""Reads one GCC source: a whole port, a single file of a port, or an excerpt.

A source is stored in two layers: *scheduling* (the pipeline description) and *instructions* (the
rest). If only the scheduling layer has changed, `read_scheduling` reads just that layer.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mddb.description.instructions import Instruction
from mddb.description.place import SourceFile
from mddb.description.port_code import PortCode
from mddb.description.source import Description, Digests
from mddb.errors import InputError
from mddb.ingest.gcc.assembly import port_code
from mddb.ingest.gcc.assembly.templates import TemplateReader
from mddb.ingest.gcc.c.facts import asked_of_c, with_c_facts
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.c.sources import CSources
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.directive import Directive
from mddb.ingest.gcc.expand.cond_exec import predicate_insns
from mddb.ingest.gcc.expand.definitions import (
    PATTERN_FORMS,
    Definition,
    add_mnemonics,
    definition_of,
    from_compact,
    is_compact,
)
from mddb.ingest.gcc.expand.expansion import Expander
from mddb.ingest.gcc.expand.names import Vocabulary, vocabulary_of
from mddb.ingest.gcc.expand.subst import Substs
from mddb.ingest.gcc.normalise.attributes import Attributes, Expressions
from mddb.ingest.gcc.normalise.instructions import InstructionReader, OperandReader, pattern_of
from mddb.ingest.gcc.normalise.operand_types import Constraints, Predicates
from mddb.ingest.gcc.normalise.pipeline import Bypasses, PipelineReader
from mddb.ingest.gcc.normalise.roles import with_roles
from mddb.ingest.gcc.outline import Outliner
from mddb.ingest.gcc.read.layout import is_main, parts_of, tree_of
from mddb.ingest.gcc.read.loader import IncludeLoader
from mddb.ingest.job import Job, ReadOptions
from mddb.ingest.text import digest_of
from mddb.relations import group_by

_SCHEDULING_TOPICS = ("pipeline", "bypass")
# Scheduling forms, and the declarations that they can use.
_TOPICS_FOR_SCHEDULING = (*_SCHEDULING_TOPICS, "attr", "constants", "enum", "iterator", "macro")


class _Files(NamedTuple):
    """A source's parsed files. ``whole`` is true if they are a complete port."""

    main: Path
    root: Path
    whole: bool
    loader: IncludeLoader
    forms: list[Directive]
    vocabulary: Vocabulary


def _parse(job: Job, options: ReadOptions) -> _Files:
    file = Path(os.path.abspath(job.path))
    tree = tree_of(file)
    root = tree or file.parent
    whole = is_main(file)
    parts = parts_of(file)
    loader = IncludeLoader(root, [*options.include_dirs, file.parent])
    if whole and tree and loader.exists(tree / "gcc/common.md"):
        parts.insert(0, tree / "gcc/common.md")
    forms = [form for part in parts for form in loader.forms(part)]
    return _Files(file, root, whole, loader, forms, vocabulary_of(file, tree))


def read(job: Job, options: ReadOptions) -> Description:
    file, root, whole, loader, forms, vocabulary = _parse(job, options)
    diagnostics = Diagnostics(partial=not whole)
    sources = CSources(file, root, (Path(each.location) for each in loader.files))
    expander = Expander(vocabulary, diagnostics)
    description, code_of = _build(forms, expander, diagnostics, sources)
    warnings = loader.warnings + diagnostics.warnings()
    if whole:
        digests = _digests(description, forms, loader, expander, warnings)
        description = description._replace(digests=digests)
    else:
        warnings.append(_partial_warning(loader.files[0].path, diagnostics.missing()))
    description = with_c_facts(description._replace(warnings=warnings), sources)
    files = {each.path: each for each in loader.files} | sources.files
    absent = [*loader.absent, *sources.absent]
    description = description._replace(root=str(root), files=[*files.values()], absent_files=absent)
    return description._replace(port_code=partial(code_of, description))


def read_forms(forms: Iterable[Directive], files: Sequence[SourceFile]) -> Description:
    """The partial description made from an excerpt's forms, which may be truncated."""
    diagnostics = Diagnostics(partial=True)
    shown = (form for form in forms if form.rtx.code != "include")
    description, code_of = _build(shown, Expander(Vocabulary(), diagnostics), diagnostics)
    description = description._replace(kind="excerpt", files=files, warnings=diagnostics.warnings())
    return description._replace(port_code=partial(code_of, description))


def read_scheduling(job: Job, options: ReadOptions, digest: str) -> Description | None:
    """A port's scheduling layer alone; None if ``digest`` no longer matches its instructions."""
    _, _, whole, loader, forms, vocabulary = _parse(job, options)
    if not whole:
        return None
    diagnostics = Diagnostics(partial=False)
    expander = Expander(vocabulary, diagnostics)
    wanted = (form for form in forms if _topic(form.rtx.code) in _TOPICS_FOR_SCHEDULING)
    try:
        description, _ = _build(wanted, expander, diagnostics)
    except InputError:
        # The error may only be due to skipping the insns, which supply the values of `mnemonic`,
        # for example. Returning None makes the caller read the whole port.
        return None
    warnings = loader.warnings + diagnostics.warnings()
    digests = _digests(description, forms, loader, expander, warnings)
    if digests is None or digests.instructions != digest:
        return None
    places = [each._replace(values=(), default=None) for each in description.attributes]
    return description._replace(
        files=loader.files, attributes=places, digests=digests, scheduling_only=True
    )


def _digests(
    description: Description,
    forms: Sequence[Directive],
    loader: IncludeLoader,
    expander: Expander,
    warnings: Sequence[str],
) -> Digests | None:
    """The digests that a later ingest compares to find which layers have changed.

    None if a scheduling form uses iterators, since a later insn can take its modes from those
    iterators (see `Expander._uncopied`).
    """
    if any(_topic(code) in _SCHEDULING_TOPICS for code in expander.iterated):
        return None
    others, attribute_lines, scheduling_files = [], [], set()
    for form in forms:
        if _topic(form.rtx.code) in _SCHEDULING_TOPICS:
            scheduling_files.add(f"{form.path}:")
        elif form.rtx.code == "define_attr":
            # Ignore the line number: a pipeline file often has a define_attr between its
            # reservations, and editing those moves it.
            attribute_lines.append(form.rtx.line)
            others.append((form.path, 0, form.text))
        else:
            others.append((form.path, form.rtx.line, form.text))
    instructions = digest_of(
        others,
        [each.location for each in loader.files],
        loader.absent,
        loader.warnings,
        [text for text in warnings if text.startswith(tuple(scheduling_files))],
        asked_of_c(description),
    )
    classes = [(c.name, c.place and c.place.path, c.condition) for c in description.classes]
    return Digests(instructions, digest_of(classes, attribute_lines))


def _partial_warning(path: str, missing: str) -> str:
    lacks = f" (not declared here: {missing})" if missing else ""
    return (
        f"{path} is only part of a port, so the source is partial{lacks}; ingest the port for more"
    )


def _build(
    forms: Iterable[Directive],
    expander: Expander,
    diagnostics: Diagnostics,
    sources: CSources | None = None,
) -> tuple[Description, Callable[[Description], PortCode]]:
    """The description made from ``forms``, and a function that reads the port's C on demand.

    The caller fills in the description's ``files``, ``root``, ``warnings`` and ``port_code``.
    """
    by_topic = group_by(expander.expand(forms), lambda form: _topic(form.rtx.code))

    outliner, expressions = Outliner(), Expressions()
    substs = Substs(by_topic["subst"], expander.substs if diagnostics.partial else (), outliner)
    definitions = _definitions(by_topic, substs, outliner, diagnostics)
    attributes = Attributes(by_topic["attr"], expander.constants.enums, expressions, diagnostics)
    predicates = Predicates(by_topic["predicate"], expressions)
    constraints = Constraints(by_topic["constraint"], predicates, expressions)
    pipeline = PipelineReader(by_topic["pipeline"], attributes, diagnostics)
    bypasses = Bypasses(by_topic["bypass"], pipeline, diagnostics)

    reader = InstructionReader(OperandReader(predicates, constraints), attributes)
    instructions: list[Instruction] = []
    patterns, insn_patterns = [], []
    for index, definition in enumerate(definitions):
        outline = None
        if definition.pattern:
            outline = outliner.outline(definition.pattern, definition.place)
            patterns.append(pattern_of(definition, outline, outliner, predicates))
            if not outline.numbered:  # an operand's number is an undefined constant
                definitions[index], outline = definition._replace(pattern=None), None
        if definition.kind == "define_insn":
            if outline:
                insn_patterns.append((len(instructions), len(patterns) - 1))
            instructions.append(reader.read(definition, outline))

    operand_types = predicates.records + constraints.records
    program = CProgram(sources, expander.constants, operand_types)
    declared = {each.name: each for each in attributes.records()}
    templates = TemplateReader(reader.lines, program, constraints, predicates, declared)
    description = Description(
        "gcc",
        "md",
        diagnostics.partial,
        root=None,
        files=(),
        automata_options=pipeline.options,
        automata=list(pipeline.automata.values()),
        units=list(pipeline.units.values()),
        unit_rules=pipeline.rules,
        named_reservations=list(pipeline.named.values()),
        classes=list(pipeline.classes.values()),
        timings=pipeline.timings,
        forwardings=bypasses.forwardings,
        ignored_producers=bypasses.ignored_producers,
        attributes=list(declared.values()),
        instructions=with_roles(
            instructions, definitions, predicates, constraints, templates.is_sequence
        ),
        operand_types=operand_types,
        patterns=patterns,
    )
    return description, lambda whole: port_code(whole, templates, insn_patterns, constraints)


def _topic(directive: str) -> str:
    """The group that a directive belongs to, such as ``pattern`` or ``pipeline``."""
    if directive in PATTERN_FORMS:
        return "pattern"
    ending = directive.rpartition("_")[2]
    return "pipeline" if ending in ("automaton", "option", "unit", "set", "reservation") else ending


def _definitions(
    by_topic: dict[str, list[Directive]],
    substs: Substs,
    outliner: Outliner,
    diagnostics: Diagnostics,
) -> list[Definition]:
    """The insns, expanders, splits and peepholes, after gensupport.cc's transformations.

    Some transformations declare attributes, which are added to ``by_topic["attr"]``.
    """
    written = list(map(_classic_definition, by_topic["pattern"]))
    insns = [definition for definition in written if definition.kind == "define_insn"]
    predicated = predicate_insns(by_topic["exec"], insns, by_topic["attr"], outliner, diagnostics)
    definitions = list(_with_splits(written, map(substs.apply, written)))
    add_mnemonics(definitions, by_topic["attr"])
    return definitions + list(_with_splits(predicated, predicated))


def _classic_definition(form: Directive) -> Definition:
    definition = definition_of(form)
    if definition.kind == "define_insn" and is_compact(definition):
        return from_compact(definition, form.place_of_arg(3))
    return definition


def _with_splits(
    written: Sequence[Definition], final: Iterable[Definition | None]
) -> Iterator[Definition]:
    """The final definitions, each followed by its split.

    The split of a ``define_insn_and_split`` is kept even if a ``define_subst`` drops the insn.
    """
    for original, definition in zip(written, final, strict=True):
        if definition:
            yield definition
        if original.split:
            yield original.split

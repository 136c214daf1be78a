"""An out-of-order model declares no zero idiom, although most such models of the target do.

A core that renames registers gets the result of `xor r, r` without waiting for `r`. A model
declares this with an `IsZeroIdiomFunction`. Otherwise llvm-mca sees a false dependence on `r`.
In-order models, and models without resources, are exempt.

Faulty: a model that lacks a definition like this, which the target's other models have.

    def : IsZeroIdiomFunction<[DepBreakingClass<[XORrr], ZeroIdiomPredicate>]>;

Fine: the model with that definition.
"""

from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.finding import Finding, Related
from mddb.audit.llvm_target import AuditedTarget
from mddb.description.mc import Idiom
from mddb.names import some

SEVERITY = "warning"


def check_llvm(target: AuditedTarget) -> Iterator[Finding]:
    machines = (each for each in target.models.values() if each.kind == "machine_model")
    renaming = [each for each in machines if (each.micro_op_buffer_size or 0) > 1]
    idioms = defaultdict(list)
    for idiom in target.all(Idiom):
        if idiom.zero:
            idioms[idiom.model].append(idiom)
    lacking = [each for each in renaming if each.name not in idioms]
    if 2 * len(lacking) >= len(renaming):
        return
    siblings = [Related(name, declared[0].place) for name, declared in idioms.items()]
    listed = (
        {name for each in declared for name in each.instructions} for declared in idioms.values()
    )
    shared = sorted(set.intersection(*listed))
    for model in lacking if shared else ():
        message = (
            f"{model.name} declares no zero idiom, unlike {some(idioms, 3)}. llvm-mca makes"
            f" {some(shared, 3)} wait for their input even where both are one register."
        )
        yield Finding(model.name, message, model.place, [model.id], siblings)

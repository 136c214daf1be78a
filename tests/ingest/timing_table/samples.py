"""Tables in the formats of OSACA and llvm-exegesis. Their figures are made up."""

GPR = "{class: register, name: gpr}"
XMM = "{class: register, name: xmm}"
MEMORY = "{class: memory, base: '*', offset: '*', index: '*', scale: '*'}"
IMMEDIATE = "{class: immediate, imd: int}"


def register(prefix, shape=None):
    return f"{{class: register, prefix: '{prefix}'" + (f", shape: '{shape}'}}" if shape else "}")


def address(indexed=None):
    when = ", ".join(f"{each}_indexed: {each == indexed}" for each in ("pre", "post"))
    return f"{{class: memory, base: x, offset: '*', index: '*', scale: '*', {when}}}"


def form(name, operands, latency, throughput="~"):
    """It takes four lines."""
    return (
        f"- name: {name}\n  operands: [{', '.join(operands)}]\n"
        f"  latency: {latency}\n  throughput: {throughput}\n"
    )


def osaca(isa, *forms):
    """The first form is on line 4."""
    loads = "{gpr: 4.0, xmm: 7.0}" if isa == "x86" else "{x: 4.0}"
    return f"isa: {isa}\nload_latency: {loads}\ninstruction_forms:\n" + "".join(forms)


def benchmark(instructions, value, mode="latency", cpu="tern2", error=""):
    listed = "".join(f"    - '{each}'\n" for each in instructions)
    total = value * len(instructions)
    return (
        f"---\nmode:            {mode}\nkey:\n  instructions:\n{listed}  config:          ''\n"
        f"  register_initial_values: []\ncpu_name:        {cpu}\nllvm_triple:     tern\n"
        f"min_instructions: 10000\nmeasurements:\n"
        f"  - {{ key: {mode}, value: {value}, per_snippet_value: {total} }}\n"
        f"error:           '{error}'\ninfo:            ''\nassembled_snippet: 00C3\n...\n"
    )

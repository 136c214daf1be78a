"""One module or package for each rule, named after it.

Its docstring is what ``mddb rules NAME`` prints. It defines ``SEVERITY``, and one or both of
``check_gcc`` and ``check_llvm``. These take an `AuditedPort` and an `AuditedTarget`, and yield
findings. ``ON_PARTIAL`` names the compilers for which the rule may run on a partial source.
"""

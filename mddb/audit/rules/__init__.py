"""The built-in audit rules. Each rule is a module or package with the rule's name.

``mddb rules NAME`` prints the module's docstring. The module defines:

``SEVERITY``: the default severity of its findings.
``check_gcc``, ``check_llvm``: either or both. They take an `AuditedPort` and an `AuditedTarget`
  respectively, and yield findings.
``ON_PARTIAL``: optional; the compilers for which the rule may run on a partial source.
"""

"""Reads TableGen source text, and the records that llvm-tblgen prints."""

# Regular expressions for the tokens that a scan of TableGen text must step over.
COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
LITERAL = r'"(?:[^"\\\n]|\\.)*+"?|\[\{(?s:.*?)(?:\}\]|\Z)'

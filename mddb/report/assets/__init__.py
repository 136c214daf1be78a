"""The template, style sheet and scripts that are inlined into each page."""

"""How instructions occupy a pipeline, worked out from plain records."""

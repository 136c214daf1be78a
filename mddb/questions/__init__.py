"""One module or package for each question that users ask."""

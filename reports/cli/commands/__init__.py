"""One module for each command: `NAME.py` defines the function `NAME`, and imports numpy and the like inside it."""

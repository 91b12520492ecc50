"""Reads what people bring from other tools. Each app registers its own kind of import in `kinds`."""

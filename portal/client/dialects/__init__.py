"""Other tools' names and shapes, translated onto the REST API. docs/reference/dialects.md lists each difference."""

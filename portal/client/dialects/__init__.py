"""Other tools' names and shapes, translated onto the REST API. docs/dialects.md lists each difference."""

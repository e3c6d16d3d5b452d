"""`--analyze`: a dry run of the conversion, and the report that the analyzers make of it."""

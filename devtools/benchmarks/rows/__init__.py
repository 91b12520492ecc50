"""One module for each subject. Its functions marked `@benchmark` are found without being listed."""

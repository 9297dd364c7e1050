"""The read path: a module of statements for each subject. Each answers for many subjects at once."""

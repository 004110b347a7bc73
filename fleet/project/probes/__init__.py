"""Files that run inside a project's own interpreter, to report on its tests. Fleet imports none."""

"""AIFactory: drives coding agents to a pushed commit that installs and boots."""

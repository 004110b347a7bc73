"""AIFactory: drives coding agents to a saved commit that installs and boots."""

"""Everything that runs a program or touches a repository."""

"""GitHub, Gitea and Forgejo: issues, pull requests, statuses and checks."""

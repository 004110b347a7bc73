"""The servers that a project's code connects to. Each runs in a sandbox of its own."""

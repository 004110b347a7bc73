"""The Python API, on which the command line and the cockpit are built."""

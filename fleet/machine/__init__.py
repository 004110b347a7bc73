"""The state of the machine that a worker runs on: its clock and its disks."""

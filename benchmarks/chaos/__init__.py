"""The chaos benchmark: the work, the faults that strike it, and the audit afterwards."""

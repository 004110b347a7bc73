"""Rules and documents that every factory shares. No I/O and no clock."""

"""How a user's repository is installed, tested, linted and started."""

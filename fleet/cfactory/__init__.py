"""CFactory: lands verified commits, and watches the fleet."""

"""Loading events into a running gateway, from files or from a Marquez."""

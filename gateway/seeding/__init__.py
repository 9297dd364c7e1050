"""Loading files of events into a running gateway."""

"""The servers under test, each started on loopback in a scratch folder."""

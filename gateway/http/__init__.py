"""The HTTP endpoints, and the checks that stand before them."""

"""The write path: `queue` gathers events, and `batch` stores them in one transaction."""

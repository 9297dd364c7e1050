"""Purging: erases a soft-deleted job, dataset or namespace, and takes its name out of what stays."""

from graph_store.purging.purge import purge_entity, purge_namespace, resume_purges

__all__ = ["purge_entity", "purge_namespace", "resume_purges"]

"""What each of Neo4j's and the driver's errors means for whoever met it.

The driver's own `is_retryable` is too coarse: it holds for a transaction that will always be too large,
and not for one that was cut short by a shutdown, a full disk or a changed password.
"""

from enum import Enum, auto

from neo4j.exceptions import DriverError, IncompleteCommit, Neo4jError

from graph_store.bolt import NoConnection


class Failure(Enum):
    CONFLICT = auto()  # rolled back, and likely to succeed at once
    DISCONNECTED = auto()
    OUTAGE = auto()  # no fault of the statement's, and it may have been committed
    TIMED_OUT = auto()
    OUT_OF_MEMORY = auto()  # of what all transactions share
    TOO_LARGE = auto()  # for what one transaction may have
    WRITE_TO_REPLICA = auto()
    REFUSED = auto()  # the same data always will be
    UNKNOWN = auto()


_BY_TITLE = {
    "EntityNotFound": Failure.CONFLICT,  # deleted by another transaction while this one read it
    "DatabaseUnavailable": Failure.OUTAGE,
    "DatabaseNotFound": Failure.OUTAGE,
    "ReadOnly": Failure.OUTAGE,
    "WriteOnReadOnlyAccessDatabase": Failure.OUTAGE,
    "Terminated": Failure.OUTAGE,
    "LockClientStopped": Failure.OUTAGE,
    "TransactionLogError": Failure.OUTAGE,
    "TransactionStartFailed": Failure.OUTAGE,
    "TransactionCommitFailed": Failure.OUTAGE,
    "TransactionTimedOut": Failure.TIMED_OUT,
    "TransactionTimedOutClientConfiguration": Failure.TIMED_OUT,
    "MemoryPoolOutOfMemoryError": Failure.OUT_OF_MEMORY,
    "OutOfMemoryError": Failure.OUT_OF_MEMORY,
    "TransactionMemoryLimit": Failure.OUT_OF_MEMORY,
    "TransactionOutOfMemoryError": Failure.TOO_LARGE,
    "AccessMode": Failure.WRITE_TO_REPLICA,
    "ConstraintValidationFailed": Failure.REFUSED,
    "ArgumentError": Failure.REFUSED,
    "ArithmeticError": Failure.REFUSED,
    "SemanticError": Failure.REFUSED,
    "TypeError": Failure.REFUSED,
}
# These have no code of their own.
_BY_WORDS = {
    "is too large to index": Failure.REFUSED,
    "db.memory.transaction.max threshold": Failure.TOO_LARGE,
    "has not completed within the timeout": Failure.TIMED_OUT,
}


def failure_of(error: DriverError | Neo4jError) -> Failure:
    if isinstance(error, DriverError):
        return Failure.OUTAGE if isinstance(error, NoConnection | IncompleteCommit) else Failure.DISCONNECTED
    for words, failure in _BY_WORDS.items():
        if words in error.message:
            return failure
    if error.title in _BY_TITLE:
        return _BY_TITLE[error.title]
    if error.is_retryable():
        return Failure.CONFLICT
    return Failure.OUTAGE if error.category == "Security" else Failure.UNKNOWN

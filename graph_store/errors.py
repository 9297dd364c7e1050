"""The failures that callers are told about. A message names the cause and, if there is one, the remedy."""

from typing import ClassVar


class GatewayError(Exception):
    """A failure whose message is fit to show; `code` is its GraphQL `extensions.code`."""

    code: ClassVar[str] = "INTERNAL"


class BadInput(GatewayError):
    code = "BAD_INPUT"


class NotFound(GatewayError):
    code = "NOT_FOUND"


class Conflict(GatewayError):
    code = "CONFLICT"


class Unauthenticated(GatewayError):
    code = "UNAUTHENTICATED"


class Forbidden(GatewayError):
    code = "FORBIDDEN"


class LimitExceeded(GatewayError):
    code = "LIMIT_EXCEEDED"


class Unavailable(GatewayError):
    """Transient: the same request may succeed later."""

    code = "UNAVAILABLE"


class SetupError(GatewayError):
    """A command cannot start or go on until its user changes something."""

"""OpenLineage's HTTP API: one event, or a batch."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.http.bodies import Bodies, BodyTooLarge, json_response
from gateway.ingest import ingest
from gateway.openlineage.documents import load_array
from gateway.service import Service


def routes(service: Service, bodies: Bodies) -> list[Route]:
    settings = service.settings

    async def one(request: Request) -> Response:
        async with bodies.read(request) as body:
            report = await ingest(service, [msgspec.Raw(body)])
        if report.rejected:
            raise report.rejected[0]
        return Response()

    async def batch(request: Request) -> Response:
        async with bodies.read(request) as body:
            documents = load_array(body, settings.max_json_depth)
            if len(documents) > settings.max_batch_events:
                del documents  # the error's traceback would keep them
                raise BodyTooLarge(
                    f"The batch has more than {settings.max_batch_events:,} events "
                    "(GATEWAY_MAX_BATCH_EVENTS). Send it in parts."
                )
            report = await ingest(service, documents)
        failed = len(report.rejected)
        summary = {
            "received": len(documents),
            "successful": len(documents) - failed,
            "failed": failed,
            "retriable": 0,  # anything transient fails the whole request with 503
            "non_retriable": failed,
            "duplicates": report.duplicates,
            "expired": report.expired,
        }
        failures = [
            {"index": index, "reason": str(error), "retriable": False}
            for index, error in report.rejected.items()
        ]
        status = "partial_success" if failed else "success"
        return json_response({"status": status, "summary": summary, "failed_events": failures})

    return [
        Route("/api/v1/lineage", one, methods=["POST"]),
        Route("/api/v1/lineage/batch", batch, methods=["POST"]),
    ]

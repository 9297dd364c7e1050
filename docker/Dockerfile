# Build from the repository's root: docker build -f docker/Dockerfile -t lineage-gateway .
FROM python:3.11-slim AS build

WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY gateway gateway
COPY graph_store graph_store
# py-rattler only fetches Java, and is almost a third of the whole.
RUN python -m venv --without-pip /opt/gateway \
 && pip --python /opt/gateway/bin/python install --no-cache-dir . \
 && pip --python /opt/gateway/bin/python uninstall --yes py-rattler \
 && GATEWAY_CACHE_DIR=/opt/gateway/cache /opt/gateway/bin/lineage-gateway fetch --browser-only

FROM python:3.11-slim

COPY --from=build /opt/gateway /opt/gateway
# The image has no Java, so it always uses a Neo4j beside it.
ENV PATH=/opt/gateway/bin:$PATH \
    GATEWAY_CACHE_DIR=/opt/gateway/cache \
    GATEWAY_HOST=0.0.0.0 \
    GATEWAY_PORT=8000 \
    NEO4J_URI=bolt://neo4j:7687 \
    HOME=/tmp
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=6s --start-period=60s \
  CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['GATEWAY_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["lineage-gateway"]
CMD ["serve"]

# docs/containers.md says how to set the two secrets. Neither has a default.
name: lineage-gateway

services:
  gateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Choose a password of 8 or more characters for Neo4j}
      GATEWAY_ADMIN_TOKEN: ${GATEWAY_ADMIN_TOKEN:?Make one with openssl rand -hex 32}
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      neo4j:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 45s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Choose a password of 8 or more characters for Neo4j}
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 512m
      # Recovery after a crash replays all that came after the last checkpoint.
      NEO4J_db_checkpoint_interval_time: 1m
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - store:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://127.0.0.1:7474"]
      interval: 5s
      start_period: 10m
    restart: unless-stopped
    stop_grace_period: 60s

volumes:
  store:

# See docs/self-hosting.md. A variable without a value is passed through from the host.
x-logging: &logging
  driver: json-file
  options:
    max-size: 10m
    max-file: "3"

services:
  memory-server:
    build: .
    ports:
      - "3200:3100"
    volumes:
      - mcp-data:/data
      - mcp-cache:/cache
    environment:
      MCP_BIND: 0.0.0.0
      MCP_MEMORY_DB_PATH: /data/memory.db
      MCP_MEMORY_CONFIG_PATH: /data/config.json
      HF_HOME: /cache
      MCP_METRICS_ENABLED: "1"
      MCP_AUTH_TOKEN:
      MCP_MEMORY_DATABASE_URL:
      MCP_ALLOWED_ORIGINS:
      MCP_TRUSTED_IP_HEADER:
      MCP_RATELIMIT_CAPACITY:
      MCP_RATELIMIT_REFILL_PER_SEC:
      MCP_PUBLISH_RATELIMIT_CAPACITY:
      MCP_PUBLISH_RATELIMIT_REFILL_PER_SEC:
      MCP_RATELIMIT_DISABLED:
      MCP_BODY_LIMIT:
      MCP_LOG_LEVEL:
      MCP_HSTS_DISABLED:
      MCP_HSTS_MAX_AGE:
      MCP_WEBHOOKS:
    depends_on:
      postgres:
        condition: service_healthy
        required: false
    read_only: true
    tmpfs:
      - /tmp:size=64m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    cpus: 2
    mem_limit: 1g
    logging: *logging

  postgres:
    profiles: [postgres]
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: memwell
      POSTGRES_DB: memwell
      POSTGRES_PASSWORD:
    volumes:
      - postgres-data:/var/lib/postgresql/data
    # A parallel build of the vector index takes its 512 MB from shared memory.
    shm_size: 1g
    healthcheck:
      # Over TCP, since the server that first sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memwell]
      interval: 5s
      retries: 12
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging: *logging

volumes:
  mcp-data:
  mcp-cache:
  postgres-data:

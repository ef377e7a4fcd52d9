FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/memwell && /opt/memwell/bin/pip install --no-cache-dir '.[postgres]'

FROM python:3.12-slim
# A new named volume takes its owner from the folder that it is mounted on.
RUN groupadd --gid 10001 memwell && useradd --uid 10001 --gid memwell --home-dir /data --no-create-home memwell \
    && install -d -o memwell -g memwell /data /cache
COPY --from=build /opt/memwell /opt/memwell
ENV PATH=/opt/memwell/bin:$PATH \
    HOME=/data \
    HF_HOME=/cache \
    MCP_BIND=0.0.0.0 \
    MCP_PORT=3100 \
    MCP_MEMORY_DB_PATH=/data/memory.db \
    MCP_MEMORY_CONFIG_PATH=/data/config.json
USER 10001:10001
WORKDIR /data
EXPOSE 3100
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s --retries=3 \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['MCP_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["memwell"]
CMD ["serve"]

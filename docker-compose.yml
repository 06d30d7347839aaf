# docker compose up                                         the demo, at http://127.0.0.1:8080/
# SOURCE='gs://BUCKET github:OWNER/REPO' docker compose up  your own sources, and any flags
#
# The server prints a link that signs you in. For a token of one project:
# docker compose exec server flakeline-admin token create --scope admin
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # The settings of the private Postgres, in internal/store/localpg.
    command: >-
      postgres -c jit=off
      -c shared_buffers=256MB -c work_mem=16MB -c maintenance_work_mem=128MB -c effective_cache_size=1GB
      -c random_page_cost=1.1 -c timezone=UTC -c log_checkpoints=off
      -c client_connection_check_interval=1s -c fsync=on
    # Parallel queries and vacuum share memory there, and fail at Docker's default of 64 MB.
    shm_size: 512mb
    environment:
      POSTGRES_USER: flakeline
      # No port is published, so only the server can reach it.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-flakeline}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the temporary server of the first start does not open.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "flakeline"]
      interval: 5s
      timeout: 5s
      retries: 12

  server:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    command: ${SOURCE:---demo}
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      FLAKELINE_DATABASE_URL: postgres://flakeline@postgres/flakeline?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:-flakeline}
      # If it is set, it is admin of every project.
      FLAKELINE_TOKEN: ${FLAKELINE_TOKEN:-}
      FLAKELINE_WEBHOOK_SECRET: ${FLAKELINE_WEBHOOK_SECRET:-}
      GITHUB_TOKEN: ${GITHUB_TOKEN:-}
      FLAKELINE_GITHUB_CLIENT_ID: ${FLAKELINE_GITHUB_CLIENT_ID:-}
      FLAKELINE_GITHUB_CLIENT_SECRET: ${FLAKELINE_GITHUB_CLIENT_SECRET:-}
      FLAKELINE_OIDC_ISSUER: ${FLAKELINE_OIDC_ISSUER:-}
      FLAKELINE_OIDC_CLIENT_ID: ${FLAKELINE_OIDC_CLIENT_ID:-}
      FLAKELINE_OIDC_CLIENT_SECRET: ${FLAKELINE_OIDC_CLIENT_SECRET:-}
    volumes:
      - server:/var/lib/flakeline
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
      interval: 10s
      timeout: 5s
      start_period: 30s

volumes:
  postgres:
  server:

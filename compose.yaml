# PostgreSQL, the API and a worker. docs/guides/deployment.md says how to start them.
x-assay: &assay
  build: .
  init: true
  restart: unless-stopped
  # Longer than ASSAY_SHUTDOWN_SECONDS.
  stop_grace_period: 40s
  env_file: .env
  # Uploads and the secret are shared through this volume. Across machines, set ASSAY_UPLOADS_URL and ASSAY_SECRET.
  volumes: [data:/data]

x-store: &store
  DATABASE_URL: postgres://assay:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/assay

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the image's first, temporary server does not listen on.
      test: pg_isready --host 127.0.0.1 --username assay
      interval: 2s
      retries: 30

  api:
    <<: *assay
    environment:
      <<: *store
      ASSAY_ROLE: api
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *assay
    environment:
      <<: *store
      ASSAY_ROLE: worker
    # After the API, whose log then has the first admin key.
    depends_on:
      api: { condition: service_healthy }

volumes:
  data:
  postgres:

# See docs/production.md. Put POSTGRES_PASSWORD, and TEXSITE_URL if there is a proxy, in a .env file.
x-texsite: &texsite
  build: .
  restart: unless-stopped
  init: true
  volumes: [data:/data]
  environment:
    TEXSITE_URL: ${TEXSITE_URL:-http://localhost:8000}
    TEXSITE_DATABASE_URL: postgres://texsite@postgres/texsite
    TEXSITE_REDIS_URL: redis://redis:6379/0
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *texsite
    command: [texsite, serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *texsite
    command: [texsite, worker]
    healthcheck: { disable: true }
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes: [postgres:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: texsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1, --username, texsite], interval: 5s }

  redis:
    image: redis:7
    restart: unless-stopped
    # Rows say what work is owed, so Redis need keep nothing.
    command: [redis-server, --save, ""]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }

volumes:
  data:
  postgres:

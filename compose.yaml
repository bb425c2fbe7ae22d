# See docs/production.md. Put POSTGRES_PASSWORD, and any other of these variables, in a .env file.
x-texsite: &texsite
  build:
    context: .
    args:
      EXTRAS: ${EXTRAS:-production}
  restart: unless-stopped
  init: true
  volumes:
    - data:/data
    - ${TEXSITE_SHARE:-no-share}:/share:ro
  environment:
    TEXSITE_URL: ${TEXSITE_URL:-http://localhost:8000}
    TEXSITE_PROXY: ${TEXSITE_PROXY:-}
    TEXSITE_LINK_ROOTS: ${TEXSITE_LINK_ROOTS:-/share}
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
  no-share:
  postgres:

x-portal: &portal
  build: .
  restart: unless-stopped
  init: true
  volumes: [data:/data]
  environment:
    PORTAL_DATABASE_URL: postgresql://portal:${POSTGRES_PASSWORD:?}@db/portal
    PORTAL_BROKER_URL: redis://redis:6379/0
    PORTAL_PUBLIC_URL: ${PORTAL_PUBLIC_URL:?}
    PORTAL_SECRET_KEY: ${PORTAL_SECRET_KEY:?}
    PORTAL_ADMIN_PASSWORD: ${PORTAL_ADMIN_PASSWORD:?}
    PORTAL_LOG_FORMAT: json
    FORWARDED_ALLOW_IPS: "*" # Only the proxy can reach the web processes.

services:
  web:
    <<: *portal
    command: web --host 0.0.0.0
    deploy: { replicas: 2 }
    depends_on:
      db: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8420/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *portal
    command: worker
    depends_on: &after-migrating
      web: { condition: service_healthy }
      redis: { condition: service_started }

  beat:
    <<: *portal
    command: beat
    depends_on: *after-migrating

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]
    configs:
      - { source: caddyfile, target: /etc/caddy/Caddyfile }

  db:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=localhost, --username=portal]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

configs:
  caddyfile:
    content: |
      ${PORTAL_PUBLIC_URL:?} {
        reverse_proxy {
          dynamic a web 8420
          lb_try_duration 5s
        }
      }

volumes:
  certificates:
  data:
  database:

name: fleet

x-fleet: &fleet
  build: .
  init: true
  entrypoint: [with-secrets]
  environment:
    SECRETS: /secrets
    REDIS_ADDRESS: redis:6379
    POSTGRES_ADDRESS: postgres:5432
    FLEET_CONFIG: /etc/fleet.toml
    FLEET_HOME: /state
    FLEET_REPOS_URL: /repos
    FLEET_ARTIFACTS_URL: /artifacts
  env_file:
    - { path: .env, required: false }
  volumes:
    - secrets:/secrets:ro
    - repos:/repos
    - artifacts:/artifacts
    - ${FLEET_TOML:-./docker/fleet.toml}:/etc/fleet.toml:ro

x-service: &service
  <<: *fleet
  restart: unless-stopped
  depends_on:
    redis: { condition: service_healthy }
    migrate: { condition: service_completed_successfully }

x-health: &health
  interval: 30s
  timeout: 20s
  start_period: 60s

x-worker: &worker
  <<: *service
  stop_grace_period: 40s
  healthcheck:
    <<: *health
    test: [CMD-SHELL, 'with-secrets celery -A fleet.app inspect ping -t 10 -d "celery@$$(hostname)"']

services:
  secrets:
    build: .
    command: [fleet-secrets]
    environment: { SECRETS: /secrets }
    volumes: ["secrets:/secrets"]

  redis:
    image: redis:7-alpine
    command: [redis-server, /secrets/redis.conf]
    restart: unless-stopped
    volumes: ["secrets:/secrets:ro"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      interval: 3s
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /secrets/redis)" redis-cli -p 6379 ping | grep -q PONG']

  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: fleet
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: ["secrets:/secrets:ro", "ledger:/var/lib/postgresql/data"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      interval: 3s
      start_period: 60s
      test: [CMD-SHELL, pg_isready -h 127.0.0.1 -p 5432 -U fleet]

  migrate:
    <<: *fleet
    command: [fleet, migrate]
    depends_on:
      postgres: { condition: service_healthy }

  pfactory:
    <<: *worker
    command: [celery, -A, fleet.app, worker, -E, -c, "1", -Q, pfactory.plan]

  aifactory:
    <<: *worker
    command: [celery, -A, fleet.app, worker, -E, -c, "2", -Q, "aifactory.build,aifactory.repair"]

  tfactory:
    <<: *worker
    command: [celery, -A, fleet.app, worker, -E, -c, "2", -Q, tfactory.verify]
    shm_size: 512m

  cfactory:
    <<: *worker
    command: [celery, -A, fleet.app, worker, -E, -c, "2", -Q, "cfactory.merge,cfactory.watch"]

  beat:
    <<: *service
    command: [celery, -A, fleet.app, beat]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, with-secrets fleet status --json]

  flower:
    <<: *service
    command: [fleet, flower, --host, 0.0.0.0, --port, "5555"]
    ports: ["127.0.0.1:${FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5555/healthcheck').raise_for_status()"]

  cockpit:
    <<: *service
    command: [fleet, cockpit, --host, 0.0.0.0, --port, "8080", --flower-url, "http://127.0.0.1:${FLOWER_PORT:-5555}"]
    ports: ["127.0.0.1:${COCKPIT_PORT:-8080}:8080"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8080/healthz').raise_for_status()"]

  taskboard:
    <<: *service
    restart: "no"
    command: [fleet, submit, /src/examples/taskboard]

volumes:
  secrets:
  ledger:
  repos:
  artifacts:

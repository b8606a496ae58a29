# Keepword on one Docker host. docs/installation/deployment.md has the steps.
# Secrets come from .env, which ./make-env writes. Any other KEEPWORD_* setting goes in keepword.env.
name: keepword

x-confined: &confined
  image: keepword
  pull_policy: never
  init: true
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s
  healthcheck:
    test: [CMD-SHELL, "find /tmp/alive -newermt '-30 seconds' | grep -q ."]
    interval: 10s
    start_period: 60s

x-environment: &environment
  KEEPWORD_URL: ${KEEPWORD_URL:?run ./make-env}
  KEEPWORD_SECRET_KEY: ${KEEPWORD_SECRET_KEY:?run ./make-env}
  KEEPWORD_DATABASE_URL: postgresql://keepword_workers:${WORKERS_PASSWORD:?run ./make-env}@database/keepword
  KEEPWORD_BROKER_URL: redis://:${BROKER_PASSWORD:?run ./make-env}@broker:6379/0
  KEEPWORD_SIGNER_SOCKET: /run/keepword-signer/socket
  KEEPWORD_HOME: /tmp/home
  KEEPWORD_HEARTBEAT_FILE: /tmp/alive

x-process: &process
  <<: *confined
  environment: *environment
  env_file: [{path: keepword.env, required: false}]
  volumes:
    - models:/var/cache/keepword
    - signer-socket:/run/keepword-signer:ro
    - ./engine:/engine:ro  # The certificates of the engine that runs agents' containers, if there is one.
  depends_on:
    broker: {condition: service_healthy}
    signer: {condition: service_healthy}

x-web: &web
  <<: *process
  command: [web, --host, 0.0.0.0]
  environment:
    <<: *environment
    KEEPWORD_METRICS_TOKEN: ${KEEPWORD_METRICS_TOKEN:-}
    KEEPWORD_TRUSTED_PROXIES: ${NETWORK:-172.30.88}.1  # The host, as its containers see it.
  healthcheck:
    # Through a shell, since Podman splits a command's words at every space.
    test: python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/login/')"
    interval: 10s
    start_period: 60s

services:
  database:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, max_connections=200]
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-env}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?run ./make-env}
      WORKERS_PASSWORD: ${WORKERS_PASSWORD:?run ./make-env}
      SIGNER_PASSWORD: ${SIGNER_PASSWORD:?run ./make-env}
    volumes:
      - database:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/keepword.sql:ro
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]  # It listens on TCP only once database.sql has run.
      interval: 5s
      start_period: 60s

  broker:
    image: valkey/valkey:9
    # It saves nothing, since it only wakes workers.
    command: [valkey-server, --save, "", --requirepass, "${BROKER_PASSWORD:?run ./make-env}"]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q NOAUTH"]
      interval: 5s

  setup:
    <<: *confined
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [keepword, setup, --workers, keepword_workers, --signer, keepword_signer]
    command: []
    restart: "no"
    healthcheck: {disable: true}
    environment:
      <<: *environment
      KEEPWORD_DATABASE_URL: postgresql://keepword_owner:${OWNER_PASSWORD:?run ./make-env}@database/keepword
    depends_on:
      database: {condition: service_healthy}

  signer:
    <<: *confined
    command: [signer, --allow, keepword]
    user: "10002:10002"
    environment:
      KEEPWORD_DATABASE_URL: postgresql://keepword_signer:${SIGNER_PASSWORD:?run ./make-env}@database/keepword
      KEEPWORD_SIGNER_SOCKET: /run/keepword-signer/socket
      KEEPWORD_HOME: /var/lib/keepword-signer
      KEEPWORD_HEARTBEAT_FILE: /tmp/alive
    volumes:
      - signing-keys:/var/lib/keepword-signer
      - signer-socket:/run/keepword-signer
    depends_on:
      setup: {condition: service_completed_successfully}

  web:
    <<: *web
    ports: ["127.0.0.1:8000:8000"]

  web-2:
    <<: *web
    ports: ["127.0.0.1:8001:8000"]

  turns:
    <<: *process
    command: [worker, turns]

  ingest:
    <<: *process
    command: [worker, ingest]

  scheduler:
    <<: *process
    command: [scheduler]

  channels:
    <<: *process
    command: [channels]

networks:
  default:
    ipam:
      config: [{subnet: "${NETWORK:-172.30.88}.0/24"}]

volumes:
  database:
  models:
  signing-keys:
  signer-socket:

# Two replicas behind nginx, with a small PostgreSQL. See docs/install.md.
name: intentgate

x-replica: &replica
  image: intentgate
  restart: unless-stopped
  stop_grace_period: 45s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  # Not on its health: a replica starts, and routes, while PostgreSQL is down.
  depends_on: [postgres]
  environment:
    INTENTGATE_STORE__URL: postgres://intentgate:${STORE_PASSWORD:?put a password in .env}@postgres/intentgate
    INTENTGATE_SERVER__TRUSTED_PROXIES: 172.30.87.2
    INTENTGATE_ADMIN__TRUSTED_PROXIES: 172.30.87.2
    # To stand in front of FineBI, name its nodes in .env.
    INTENTGATE_GATEWAY__UPSTREAMS: ${UPSTREAMS:-}
    # Reports count by this zone's days.
    TZ: ${TZ:-Asia/Shanghai}

services:
  one:
    <<: *replica
    build: { context: ../.., dockerfile: deploy/Dockerfile }
    hostname: one
    networks: { default: { ipv4_address: 172.30.87.11 } }
    volumes: ["../kubernetes/rules:/etc/intentgate/rules:ro", "state-one:/var/lib/intentgate"]
  two:
    <<: *replica
    pull_policy: never
    hostname: two
    networks: { default: { ipv4_address: 172.30.87.12 } }
    volumes: ["../kubernetes/rules:/etc/intentgate/rules:ro", "state-two:/var/lib/intentgate"]
  nginx:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["8700:8700", "127.0.0.1:8701:8701"]
    networks: { default: { ipv4_address: 172.30.87.2 } }
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: intentgate
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
    networks: { default: { ipv4_address: 172.30.87.3 } }
    volumes: ["store:/var/lib/postgresql/data"]

# Fixed addresses, since nginx looks a name up only once.
networks:
  default:
    ipam:
      config: [{ subnet: 172.30.87.0/24 }]

volumes:
  state-one:
  state-two:
  store:

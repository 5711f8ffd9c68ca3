services:
  toolhook:
    build: .
    env_file:
      - path: .env
        required: false
        # As written: Compose would otherwise expand a $ in a secret. toolhook takes off quotes and comments.
        format: raw
    environment:
      REDIS_URL: redis://redis:6379
      # Inside the container these are fixed. PORT in .env chooses the published port.
      HOST: 0.0.0.0
      PORT: 8080
    ports:
      - ${PORT:-8080}:8080
    depends_on:
      redis:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    # Outlasts SHUTDOWN_DELAY, TOOL_TIMEOUT and UPSTREAM_TIMEOUT together.
    stop_grace_period: 90s

  redis:
    image: redis:8
    command: redis-server --appendonly yes --appendfsync always --maxmemory 2gb --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 2m
    restart: unless-stopped

volumes:
  redis:

# What agents' commands run in: docker build --tag keepword-agent deploy/agent
FROM debian:bookworm-slim

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates curl file git jq nodejs npm procps python3 ripgrep tmux unzip zip zsh \
    && rm -rf /var/lib/apt/lists/*

# Keepword runs everything as this user, and mounts /workspace and /home/agent. Do not make those folders:
# scratch space would take their mode, and be root's.
RUN useradd --uid 1000 --user-group --home-dir /home/agent --shell /bin/sh --no-create-home agent

# Or git refuses to commit.
RUN git config --system user.name Agent && git config --system user.email agent@localhost

USER 1000:1000

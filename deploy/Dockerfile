# Every Keepword process. From the top of a checkout: docker build --file deploy/Dockerfile --tag keepword .
FROM debian:bookworm-slim AS base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv \
    && python3 -m venv /opt/keepword
COPY requirements.txt /source/
RUN /opt/keepword/bin/pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source/
RUN /opt/keepword/bin/pip install --no-cache-dir --no-deps /source

FROM base
# A new volume takes the owner and mode of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/keepword keepword \
    && useradd --uid 10002 --user-group --no-create-home --home-dir /var/lib/keepword-signer keepword-signer \
    && install --directory --owner keepword --mode 700 /var/lib/keepword /var/cache/keepword \
    && install --directory --owner keepword-signer --mode 700 /var/lib/keepword-signer \
    && install --directory --owner keepword-signer --mode 755 /run/keepword-signer
COPY --from=build /opt/keepword /opt/keepword
ENV PATH=/opt/keepword/bin:/usr/bin:/bin \
    LANG=C.UTF-8 \
    MALLOC_ARENA_MAX=2 \
    PYTHONUNBUFFERED=1 \
    XDG_CACHE_HOME=/var/cache/keepword \
    KEEPWORD_HOME=/var/lib/keepword \
    KEEPWORD_LOG_FORMAT=json \
    KEEPWORD_LOG_LEVEL=info
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["keepword"]
CMD ["web", "--host", "0.0.0.0"]

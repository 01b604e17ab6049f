# From the repository's root: docker build -f server/deploy/Dockerfile -t knight:0.1.0 .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p knight-server -p knight-client

FROM debian:bookworm-slim
# The client needs root certificates to reach an https:// address.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/knight-server /src/target/release/knight-client /usr/local/bin/
USER 65532:65532
ENV KNIGHT_SERVER_LISTEN=0.0.0.0:50051 \
    KNIGHT_SERVER_LOG_FORMAT=json
EXPOSE 50051
ENTRYPOINT ["knight-server"]

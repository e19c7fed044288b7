# From the top of the repository: docker build -f deploy/Dockerfile -t intentgate .

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3
WORKDIR /src
COPY . .
# The chmod undoes a strict umask in the checkout, which would hide the rules from the image's user.
RUN cargo build --release --locked && chmod -R a+rX rules CHANGELOG.md docs deploy/prometheus
# Most sites have no internet, so the image carries the encoder, unless built with --build-arg ENCODER=none.
ARG ENCODER=download
ARG HF_ENDPOINT=
RUN mkdir -p /model && if [ "$ENCODER" != none ]; then target/release/intentgate model install /model; fi
RUN python3 deploy/packaging/paperwork.py target/release/intentgate /model /paperwork

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /nonexistent --shell /usr/sbin/nologin intentgate \
    && install -d /etc/intentgate/rules \
    && install -d -o intentgate -g intentgate /var/lib/intentgate
COPY --from=build /src/target/release/intentgate /usr/bin/intentgate
COPY --from=build /src/rules /usr/share/intentgate/rules
COPY --from=build /model /usr/share/intentgate/model
COPY --from=build /src/CHANGELOG.md /usr/share/doc/intentgate/
COPY --from=build /paperwork /usr/share/doc/intentgate
COPY --from=build /src/docs /usr/share/doc/intentgate/docs
COPY --from=build /src/deploy/prometheus/alerts.yml /usr/share/doc/intentgate/deploy/prometheus/

# A published port can't reach the container's loopback. Nobody reads a question without signing in.
ENV INTENTGATE_SERVER__LISTEN=0.0.0.0:8700 \
    INTENTGATE_ADMIN__LISTEN=0.0.0.0:8701 \
    INTENTGATE_RULES__DIR=/etc/intentgate/rules,/usr/share/intentgate/rules \
    INTENTGATE_STATE__DIR=/var/lib/intentgate
# The store. Name the volume, or the next container starts without its marks, history and accounts.
VOLUME /var/lib/intentgate
# A number, so that Kubernetes can tell that it isn't root.
USER 10001:10001
EXPOSE 8700 8701
ENTRYPOINT ["/usr/bin/intentgate"]
CMD ["serve"]

# The images, from the tarball that ./dev package leaves. The context is the checkout:
#   docker build --file deploy/Dockerfile --target graphsink-neo4j --tag graphsink-neo4j .

FROM scratch AS tarball
ADD build/package/graphsink-*-linux-*.tar.gz /

FROM scratch AS sidecar
COPY --from=tarball /graphsink/bin/graphsink /opt/graphsink/bin/graphsink
COPY --from=tarball /graphsink/lib /opt/graphsink/lib
COPY --from=tarball /graphsink/share/doc /opt/graphsink/share/doc

FROM debian:13-slim AS base
# A new volume for sockets takes its owner from /run/graphsink.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 770 /run/graphsink
COPY --from=sidecar /opt/graphsink /opt/graphsink
ENV PATH=/opt/graphsink/bin:$PATH
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENTRYPOINT ["graphsink"]

FROM base AS graphsink-neo4j
COPY --from=tarball /graphsink/bin/graphsink-neo4j /opt/graphsink/bin/graphsink-neo4j
CMD ["run", "--", "graphsink-neo4j"]

FROM eclipse-temurin:25-jre AS graphsink-postgres
RUN install -d -o 10001 -g 10001 -m 770 /run/graphsink
COPY --from=sidecar /opt/graphsink /opt/graphsink
COPY --from=tarball /graphsink/bin/graphsink-postgres /opt/graphsink/bin/graphsink-postgres
COPY --from=tarball /graphsink/share/graphsink/postgres /opt/graphsink/share/graphsink/postgres
ENV PATH=/opt/graphsink/bin:$PATH
USER 10001:10001
ENTRYPOINT ["graphsink"]
CMD ["run", "--", "graphsink-postgres"]

# The last is the default.
FROM base AS graphsink
CMD ["run"]

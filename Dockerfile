# `make image` compiles the programs and the guard, fetches the JMX agent, and passes them as the build context.
FROM scratch

ARG VERSION=dev
LABEL org.opencontainers.image.title="sparkwarden" \
      org.opencontainers.image.description="Admission webhook and metrics exporter for Spark on Kubernetes" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION"

COPY agent /agent
COPY webhook exporter LICENSE /

USER 65532:65532
CMD ["/webhook"]

# From the top of the repository: docker build -f deploy/Dockerfile -t livepick .

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/livepick \
    && /opt/livepick/bin/pip install --no-cache-dir ".[light,cluster]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/livepick /opt/livepick
# Any user id may run the image, so the cache is open to all, as /tmp is.
RUN useradd --uid 10001 livepick && install -d -m 1777 /cache
ENV PATH=/opt/livepick/bin:$PATH HOME=/cache NUMBA_CACHE_DIR=/cache/numba
USER 10001
ENTRYPOINT ["livepick"]
CMD ["--help"]

FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap chromium ffmpeg fonts-dejavu-core git git-lfs nodejs npm openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 fleet \
    && install -d -o fleet -g fleet /secrets /repos /artifacts /state

COPY pyproject.toml constraints.txt README.md /src/
COPY fleet /src/fleet
COPY examples /src/examples
COPY schemas /src/schemas
RUN pip install --no-cache-dir -c /src/constraints.txt "/src[s3]"
COPY docker/fleet-secrets docker/with-secrets /usr/local/bin/

USER fleet
WORKDIR /state
CMD ["fleet", "--help"]

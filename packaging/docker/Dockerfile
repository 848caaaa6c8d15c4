# Adds Sonde to an official PHP image. UNTRIED: no container engine has built this file.
# From the top of the source: docker build -f packaging/docker/Dockerfile -t php-sonde .
ARG BASE=php:8.4-fpm-bookworm

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    zlib1g-dev libcurl4-openssl-dev libjansson-dev libxxhash-dev libpcre2-dev libsqlite3-dev libzstd-dev libmicrohttpd-dev
COPY . /sonde
RUN make -C /sonde -j"$(nproc)" install BUILD=/build DESTDIR=/stage EXTENSION_DIR="$(php-config --extension-dir)"

FROM ${BASE}
# The command's libraries, besides those that the image has. The extension needs none.
RUN apt-get update && apt-get install -y --no-install-recommends libjansson4 libxxhash0 libpcre2-8-0 \
    libsqlite3-0 libzstd1 libmicrohttpd12 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /stage/ /
# The history is root's from the start, so that PHP's user cannot take its name.
RUN docker-php-ext-enable sonde && install -d -g www-data -m 3770 /var/spool/sonde \
    && install -d -g www-data -m 2750 /var/spool/sonde/history
# Every PHP in the container records. Set it to nothing to turn Sonde off.
ENV SONDE_DIR=/var/spool/sonde

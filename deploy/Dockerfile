# From the top of the checkout: docker build --file deploy/Dockerfile --tag jvmfit .
ARG RUST_IMAGE=rust:1.95

FROM ${RUST_IMAGE} AS build
ENV CARGO_INSTALL_ROOT=/out
WORKDIR /src
COPY . .
# Naming the target keeps the flag away from procedural macros, which cannot be static.
RUN RUSTFLAGS='-C target-feature=+crt-static' cargo install --locked --target host-tuple --path .

FROM scratch
COPY --from=build /out/bin/jvmfit /jvmfit
USER 65534:65534
EXPOSE 9744
ENTRYPOINT ["/jvmfit"]

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
        go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/waybill ./cmd/waybill \
    && packaging/notices.sh /out/doc/NOTICES.txt && cp LICENSE /out/doc/ && mkdir /out/app

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/waybill /usr/local/bin/waybill
COPY --from=build /out/doc /usr/share/doc/waybill
COPY --from=build --chown=65532:65532 /out/app /app
USER 65532:65532
WORKDIR /app
# The box is in the app's folder, and must outlive the container.
VOLUME /app
EXPOSE 7700
ENTRYPOINT ["/usr/local/bin/waybill"]
CMD ["run"]

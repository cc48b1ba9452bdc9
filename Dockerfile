FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/taut ./cmd/taut && mkdir /out/data && \
    packaging/licenses.sh >/out/THIRD-PARTY-LICENSES.txt

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /src/NOTICE /out/THIRD-PARTY-LICENSES.txt /usr/share/doc/taut/
COPY --from=build /out/taut /usr/local/bin/taut
COPY --from=build --chown=1000:1000 /out/data /data
COPY --from=build --chown=1000:1000 /out/data /tmp
USER 1000:1000
WORKDIR /data
ENV TAUT_SETTING_PATH_DATA=/data TAUT_SETTING_NETWORK_HOST=0.0.0.0
VOLUME /data
EXPOSE 9200 9300
ENTRYPOINT ["/usr/local/bin/taut"]

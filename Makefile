GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build run test lint bench

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

run: build
	bin/taut

test:
	go test -trimpath ./...

lint:
	$(GOLANGCI_LINT) run

# PEER is the command or URL of an OpenSearch or Elasticsearch; see docs/performance.md.
bench: build
	bin/taut-bench --peer '$(PEER)' $(BENCH_FLAGS)

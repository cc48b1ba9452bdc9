GOLANGCI_LINT ?= golangci-lint

.PHONY: build run test lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

run: build
	bin/taut

test:
	go test -trimpath ./...

lint:
	$(GOLANGCI_LINT) run

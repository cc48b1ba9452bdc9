GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build install dist run cluster test race neon screenshots clients soak fuzz overload peaks lint bench pgo differential conformance

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

PREFIX ?= /usr/local
install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/taut '$(DESTDIR)$(PREFIX)/bin/taut'

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	packaging/dist.sh $(PLATFORMS)

run: build
	bin/taut

# Three local nodes, on HTTP ports from PORT up. Ctrl-C stops them all.
PORT ?= 9200
cluster: build
	@trap 'trap "" INT TERM; kill $$pids 2>/dev/null; wait' INT TERM; \
	seeds=$$(for i in 0 1 2; do printf 127.0.0.1:%d, $$(($(PORT) + 100 + i)); done); \
	for i in 0 1 2; do \
		bin/taut -E node.name=n$$i -E path.data=data/cluster/n$$i -E http.port=$$(($(PORT) + i)) -E transport.port=$$(($(PORT) + 100 + i)) \
			-E discovery.seed_hosts=$${seeds%,} -E cluster.initial_master_nodes=n0,n1,n2 & pids="$$pids $$!"; \
	done; wait

test:
	go test -trimpath -pgo=off ./...

# The packages with concurrent code, under the race detector. Of the server's tests, those that overlap requests.
race:
	go test -trimpath -pgo=off -race -timeout 20m ./engine ./engine/aggs ./engine/memory ./engine/merge ./engine/parallel \
		./engine/search ./engine/translog ./engine/values ./cluster/... -skip TestRandomFaults
	go test -trimpath -pgo=off -race -timeout 20m ./cluster -run TestRandomFaults -seeds 1
	go test -trimpath -pgo=off -race -timeout 20m ./integration/tables -queries 20
	go test -trimpath -pgo=off -race -timeout 20m ./server -run '$(RACE_TESTS)'
RACE_TESTS = Concurrent|Scroll|Async|Cancel|Stop|Abandon|Task

# The packages with assembly for arm64, under an emulator.
neon:
	GOARCH=arm64 go test -trimpath -pgo=off -exec qemu-aarch64 ./engine/vector -skip TestSearchFindsTheNearest

# Renews docs/console.png, and puts pictures of each view, light and dark, in bin/screenshots.
screenshots:
	go test -trimpath -count 1 ./integration/browser -run TestScreenshots -screenshots $(CURDIR)/bin/screenshots
	cp bin/screenshots/discover-light.png docs/console.png

# Real clients and tools against three nodes; see docs/clients.md.
clients:
	integration/programs/install.sh $(CURDIR)/bin/programs
	go test -trimpath -count 1 -v ./integration -run 'TestPrograms|TestOfficialClients' -programs $(CURDIR)/bin/programs

# The model test for SOAK, and then the cluster's fault tests on SEEDS schedules, both starting from SEED.
SEED ?= $(shell date +%s)
SOAK ?= 30m
SEEDS ?= 250
soak:
	go test -trimpath ./integration/model -run TestModel -timeout 0 -failfast -seed $(SEED) -duration $(SOAK)
	go test -trimpath ./cluster -run TestRandomFaults -timeout 0 -failfast -seed $(SEED) -seeds $(SEEDS)

# Every fuzz target whose name matches FUZZ, one after another. An input that fails
# is saved in its package's testdata/fuzz, where the tests replay it.
FUZZTIME ?= 10m
FUZZ ?= .
fuzz:
	@failed=; for target in $$(grep -rEo --include='*_test.go' '^func Fuzz\w+' . | sed -E 's|/[^/]*:func |:|' | grep -E '$(FUZZ)' | sort); do \
		echo "== $$target"; \
		go test -trimpath $${target%:*} -run '^$$' -fuzz "^$${target#*:}$$" -fuzztime $(FUZZTIME) || failed="$$failed $$target"; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

# Mixed load at four times a node's capacity, in 512 MB; see docs/limits.md. Linux only.
DURATION ?= 10m
overload:
	go test -trimpath -count 1 -timeout 0 -v ./integration -run TestOverload -overload $(DURATION)

# The peak memory of each kind of large request under a limit of 256 MB; see docs/limits.md. Linux only.
peaks:
	go test -trimpath -count 1 -timeout 0 -v ./integration -run TestPeakMemory -peaks

lint:
	$(GOLANGCI_LINT) run
	go test -trimpath -pgo=off ./integration/style

# PEER is the command or URL of an OpenSearch or Elasticsearch; see docs/performance.md.
bench: build
	bin/taut-bench --peer '$(PEER)' $(BENCH_FLAGS)

# Renews the profile that guides the compiler, from the benchmark's workload.
pgo:
	mkdir -p bin
	go test -trimpath ./cmd/taut-bench -run '^$$' -bench Workload -benchtime 400ms -o bin/workload.test -cpuprofile bin/workload.prof
	go tool pprof -proto -ignore 'cmd/taut-bench\.' bin/workload.prof > cmd/taut/default.pgo

# PEER is the URL of an OpenSearch; DIFFERENTIAL_FLAGS can add -shards 5, -seed N or -run Differential/FAMILY.
REQUESTS ?= 20000
differential:
	go test -trimpath -count 1 -timeout 0 -v ./integration/differential -peer '$(PEER)' -requests $(REQUESTS) $(DIFFERENTIAL_FLAGS)

# SUITE is a folder of Elasticsearch's YAML tests; see docs/compatibility.md.
conformance: build
	go run -trimpath ./integration/conformance -suite '$(SUITE)' $(CONFORMANCE_FLAGS)

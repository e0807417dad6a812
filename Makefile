# Programs that the tests run. scripts/with installs the missing ones; its table names their packages.
TEST_PROGRAMS := postgres pgbouncer nginx redis-server kcat chromium
ifeq ($(shell uname -s),Linux)
RACE_PROGRAMS := gcc # The race detector links through it.
endif

# Narrow a run with, say: make test PACKAGES=./store/...
PACKAGES ?= ./...

# The Spark worker's dependencies take minutes to compile, so only test-spark runs its tests.
TESTED = $(filter-out %/covisit-spark %/internal/adapter/spark,$(shell go list $(PACKAGES)))

# test-ci spares these packages the race detector: they have no concurrent code, or their tests drive another process.
# Every other package, and so every new one, is tested under it.
MODULE := github.com/covisit/covisit
WITHOUT_RACE := $(addprefix $(MODULE)/,bench/% client client/% clients/% cmd/% compute/internal/% migrations \
	api/internal/browser examples/% \
	internal/abtest internal/adapter/console internal/adapter/demo internal/format internal/nextitem/internal/% internal/tabular internal/testkit/%)

# The race detector slows these packages of mathematics about twentyfold. test-ci runs all their tests without it. It then
# runs them under it with -short, which gives a property test a fifth of its cases, and without the tests named below.
SHORT_UNDER_RACE := $(addprefix $(MODULE)/,compute internal/live internal/nextitem internal/purchases internal/tokenize)

# These are about memory, limits or a model's quality, on large inputs, and not about concurrency.
SKIPPED_UNDER_RACE := \
	ABuildReservesAboutWhatItTakes TrialsReserveAboutWhatTheyTake CountingWordPairsReservesWhatItTakes \
	IndexBytesIsWhatIndexingAllocates AnIndexIsMadeOnlyWhereItPaysAndFits \
	AModelThatIsFarTooLargeIsRefusedAtOnceByItsSize AnIndexAnswersWithoutReadingTheBaskets \
	TuningMakesFewerFoldsWhereMemoryIsShort TuningPassesOverWhatDoesNotFit \
	ManyTinyWindows SizeReturnsToItsLevel EstimatesAreCloseToTheHeap \
	AReadReservesWhatItTakes TheDictionaryIsAsLargeAsIsReserved ASCIIPathEqualsLibrary \
	NoiseScoresAtChance BytesCoverWhatIsInUse
SKIPPED_PATTERN = ^Test($(shell echo $(SKIPPED_UNDER_RACE) | tr ' ' '|'))$$

GO_TEST := go test -vet=off
GO_TEST_RACE := $(GO_TEST) -race -timeout 30m
GOLANGCI_LINT := "$(CURDIR)/scripts/with" golangci-lint -- golangci-lint run --allow-parallel-runners --timeout 0

.PHONY: help build build-spark dist run test test-race test-ci test-python test-spark test-compat bench programs lint
.PHONY: generate check compat record-release cross

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/covisit
	CGO_ENABLED=0 go build -trimpath -o bin/covisit ./cmd/covisit

build-spark: ## Build bin/covisit-spark, the worker for a Spark cluster
	CGO_ENABLED=0 go build -trimpath -o bin/covisit-spark ./cmd/covisit-spark

dist: ## Build release archives, the Python wheel and their checksums in dist/; VERSION names them
	scripts/dist

run: build ## Serve on an embedded Postgres; pass flags in ARGS
	bin/covisit serve $(ARGS)

test: ## Run every test but Spark's, installing what is missing
	@scripts/with $(TEST_PROGRAMS) -- $(GO_TEST) $(TESTED)
ifeq ($(PACKAGES),./...)
	@$(MAKE) --no-print-directory test-python
endif

test-race: ## Run the Go tests under the race detector, which takes several times as long
	@scripts/with $(TEST_PROGRAMS) $(RACE_PROGRAMS) -- $(GO_TEST_RACE) $(TESTED)

test-ci: ## The same, with the race detector on only the packages that have concurrent code
	@scripts/with $(TEST_PROGRAMS) $(RACE_PROGRAMS) -- $(GO_TEST_RACE) $(filter-out $(WITHOUT_RACE) $(SHORT_UNDER_RACE),$(TESTED))
	@scripts/with $(RACE_PROGRAMS) -- $(GO_TEST_RACE) -short -skip '$(SKIPPED_PATTERN)' $(filter $(SHORT_UNDER_RACE),$(TESTED))
	@scripts/with $(TEST_PROGRAMS) -- $(GO_TEST) $(filter $(WITHOUT_RACE) $(SHORT_UNDER_RACE),$(TESTED))

test-python: ## Run the Python package's tests against a real server; pass pytest's flags in ARGS
	@cd clients/python && ../../scripts/with postgres python-client -- python3 -m pytest --quiet $(ARGS)

test-spark: ## Run the tests that need a Spark cluster, installing what is missing
	scripts/with-spark $(GO_TEST) -tags spark -count 1 -timeout 30m ./cmd/covisit-spark

test-compat: ## Test the compatibility check, which is a module of its own
	cd internal/compat && $(GO_TEST) -count 1 .

bench: ## Measure covisit beside its peers; pick parts and pass data in ARGS, and see ARGS=--help
	go build -o bin/ ./cmd/covisit ./bench/inprocess
	scripts/with postgres wrk zstd peers -- python3 bench/run.py $(ARGS)

programs: ## Install every program that the tests and linters lack
	scripts/with $(TEST_PROGRAMS) $(RACE_PROGRAMS) \
		golangci-lint shellcheck npm promtool ruff mypy python-client java spark-class pgjdbc -- true

# golangci-lint caches findings under the paths where it first saw them, so checkouts cannot share a cache.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint: ## Run the linters and type checkers
	$(GOLANGCI_LINT) $(PACKAGES)
	cd internal/compat && $(GOLANGCI_LINT) .
	scripts/with shellcheck -- shellcheck scripts/* .ci/run
	scripts/lint-web
	scripts/with promtool -- promtool check rules examples/alerts.yml
	scripts/with promtool -- promtool test rules examples/alerts_test.yml
	scripts/with ruff -- ruff check --no-cache bench clients/python
	scripts/with ruff -- ruff format --no-cache --diff bench clients/python
	scripts/with mypy -- mypy --config-file bench/pyproject.toml --cache-dir /dev/null bench
	cd clients/python && ../../scripts/with python-client -- python3 -m mypy --cache-dir /dev/null

generate: ## Rewrite generated code
	go generate ./...

check: ## Check that generated code is current and go.mod is tidy
	scripts/check-generated
	go mod tidy -diff
	go -C internal/compat mod tidy -diff

compat: ## Check that nothing breaks the last release's Go names, HTTP API or migrations
	go -C internal/compat run .

record-release: ## Make this commit the release that compat compares with
	go -C internal/compat run . -record

# The packages that have files for only some systems. make dist compiles all the rest too, which takes minutes.
PLATFORM_PACKAGES = $(shell go list -f '{{range .IgnoredGoFiles}}{{$$.ImportPath}}/{{.}} {{end}}' ./... \
	| tr ' ' '\n' | grep -v _test.go | sed 's|/[^/]*$$||' | sort -u)

# Nothing runs the result, so it is compiled without inlining or debug information, which is quicker.
cross: ## Check that the code for other systems compiles, for macOS on Arm
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -trimpath -gcflags='all=-l -dwarf=false' $(PLATFORM_PACKAGES)

# docs/development.md describes the targets.
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
FUZZTIME ?= 10s
CLANG ?= clang-22
MAX_KIT_BYTES = 55000000
RELEASE = -trimpath -ldflags '-s -w -X main.revision=$(VERSION)'
# Scripts that only made test data are left out of the type check. test-python checks the package, strictly.
PYTHON = $(shell git ls-files --cached --others --exclude-standard '*.py' ':!*/testdata/*' ':!python')
# The package is linted by .ci/run r, which has its dependencies.
R_SCRIPTS = $(shell git ls-files --cached --others --exclude-standard '*.R' ':!r')

.PHONY: build install test test-python test-intel test-rusticl test-slurm cross-kernels lint fuzz bench calibrate interop device-kit dist wheels

build:
	go build $(RELEASE) -o bin/ ./cmd/gpusample

install:
	go install $(RELEASE) ./cmd/gpusample

test:
	go test -timeout 60m ./...

test-python:
	python3 -m venv python/.venv
	cd python && .venv/bin/pip install --quiet --group test --editable .
	cd python && .venv/bin/ruff check && .venv/bin/ruff format --check && .venv/bin/mypy && .venv/bin/pytest $(ARGS)

test-intel test-rusticl:
	.ci/with-driver $(@:test-%=%) go test -count=1 -timeout 60m ./gpu -all-modes $(or $(ARGS),$($@-flags))

# rusticl takes most of a minute to compile each vector kernel, so it runs only the kernels of a GPU.
test-rusticl-flags = -run '^TestConformance$$/gpu'

test-slurm: build
	.ci/with-slurm .ci/test-slurm bin/gpusample

cross-kernels:
	go test -count=1 ./kernels -run '^TestCrossCompile$$' -clang $(CLANG)

lint:
	go vet ./...
	golangci-lint run ./...
	ruff check .
	mypy $(PYTHON)
	Rscript -e 'lints <- lapply(commandArgs(TRUE), lintr::lint); for (found in Filter(length, lints)) print(found)' \
		-e 'quit(status = any(lengths(lints) > 0))' $(R_SCRIPTS)

# go test takes one fuzz target at a time. Minimising a new input would use up a short run.
fuzz:
	@set -e; git grep --untracked -oE '^func Fuzz[[:alnum:]_]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$file: $$target"; \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x; \
	done

bench: build
	go run ./bench -binary bin/gpusample $(ARGS)

calibrate:
	go run ./bench/calibrate $(ARGS)

interop: build
	interop/run bin/gpusample

device-kit:
	rm -rf device-kit
	go build $(RELEASE) -o device-kit/ ./cmd/gpusample
	go build $(RELEASE) -o device-kit/tools/ ./bench
	go test -c $(RELEASE) -o device-kit/tools/ ./cpu ./gpu
	tar -czf device-kit/tools.tar.gz -C device-kit/tools . && rm -r device-kit/tools
	mkdir device-kit/peers
	cp bench/peers/*.py bench/peers/*.R bench/peers/*.stan device-kit/peers/
	cp bench/*.py device-kit/
	cp bench/run-kit device-kit/run
	loader=$$(PATH="$$PATH:/sbin" ldconfig -p | awk '$$1 == "libOpenCL.so.1" { print $$NF; exit }'); \
	if [ -n "$$loader" ]; then mkdir device-kit/lib && cp "$$loader" device-kit/lib/; fi
	@test "$$(cat $$(find device-kit -type f) | wc -c)" -lt $(MAX_KIT_BYTES) || { echo "device-kit exceeds $(MAX_KIT_BYTES) bytes" >&2; exit 1; }
	mkdir -p dist && tar -czf dist/device-kit.tar.gz device-kit

dist:
	@set -e; for platform in $(PLATFORMS); do \
		name=gpusample-$(VERSION)-$$platform; \
		rm -rf "dist/$$name" "dist/$$name.zip"; \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		go build $(RELEASE) -o "dist/$$name/" ./cmd/gpusample; \
		.ci/collect-licenses "dist/$$name/licenses"; \
		git ls-files README.md docs examples ':!*.go' | tar -cf - -T - | tar -xf - -C "dist/$$name"; \
		case $$platform in \
			windows-*) (cd dist && zip -qr "$$name.zip" "$$name");; \
			*) tar -czf "dist/$$name.tar.gz" -C dist "$$name";; \
		esac; \
		rm -r "dist/$$name"; \
		ls "dist/$$name".*; \
	done

wheels:
	@set -e; for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} python3 -m pip wheel --quiet --no-deps --wheel-dir dist ./python; \
	done; ls dist/*.whl

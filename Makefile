GENERATED = transform/schema/builtin.txt docs/flux-transform.schema.json docs/flags.md docs/api.md \
  api/v1alpha1/zz_generated.deepcopy.go \
  $(wildcard charts/flux-transform/crds/* deploy/sidecar/*) go.mod go.sum tools/schemagen/go.mod tools/schemagen/go.sum

.PHONY: all build test e2e lint generate verify bench bench-sidecar

all: lint verify test

build:
	go build -o bin/ ./cmd/...

test:
	go test ./...

e2e:
	test/e2e/run.sh

lint:
	go vet -tags e2e ./...
	GOOS=windows go vet ./internal/files/outdir
	GOOS=darwin go vet ./internal/files/outdir
	go -C tools/schemagen vet ./...
	golangci-lint run
	cd tools/schemagen && golangci-lint run

generate:
	go generate ./...
	go mod tidy
	go -C tools/schemagen mod tidy

# Fails if generating changes a file.
verify:
	@before=$$(git hash-object $(GENERATED)) && $(MAKE) --no-print-directory generate && \
	  test "$$before" = "$$(git hash-object $(GENERATED))" || { echo "generated files were out of date; commit them"; exit 1; }

bench:
	go test ./internal/cli -run '^$$' -bench . -benchtime 3x -timeout 30m

bench-sidecar:
	test/e2e/run.sh -run '^$$' -bench . -benchtime 3x

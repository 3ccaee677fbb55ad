GENERATED = transform/schema/builtin.txt docs/flux-transform.schema.json go.mod go.sum tools/schemagen/go.mod tools/schemagen/go.sum

.PHONY: all build test lint generate verify bench

all: lint verify test

build:
	go build -o bin/flux-transform ./cmd/flux-transform

test:
	go test ./...

lint:
	go vet ./...
	GOOS=windows go vet ./internal/outdir
	GOOS=darwin go vet ./internal/outdir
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
	go test ./internal/cli -run '^$$' -bench . -benchtime 3x

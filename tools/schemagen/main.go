// Command schemagen writes the table that package schema embeds, by
// reflection over the upstream Go types. It is a module of its own, so that
// users of the library do not depend on those types.
//
//	schemagen FILE
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "schemagen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("want one output file, got %d arguments", len(args))
	}
	kinds, err := upstreamKinds()
	if err != nil {
		return err
	}
	return os.WriteFile(args[0], []byte(writeTable(kinds)), 0o644)
}

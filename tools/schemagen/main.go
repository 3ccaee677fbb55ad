// Command schemagen writes the table that package schema embeds, by
// reflection over the upstream Go types. It is a module of its own, so that
// users of the library do not depend on those types.
//
//	schemagen FILE
package main

import (
	"log"
	"os"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen FILE")
	}
	kinds, err := upstreamKinds()
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(writeTable(kinds)), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

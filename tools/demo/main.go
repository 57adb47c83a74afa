// Command demo writes the made-up collection of `make demo` and docs/guide.md to a folder.
package main

import (
	"log"
	"os"

	"custody/shared/testkit/sample"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: demo DIR")
	}
	if err := sample.Demo(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

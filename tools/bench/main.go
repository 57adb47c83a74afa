// Command bench times a built `custody` on inputs that it generates, beside
// peers where they are installed. It reads memory from /proc, so it needs Linux.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A bench is one invocation.
type bench struct {
	custody, dir string
	scale        float64
}

type benchmark struct {
	name string
	run  func(b *bench) error
}

func main() {
	all := []benchmark{
		{"mails", mails}, {"large", whole("a 5 GB text file", 5e9, writeText)}, {"mbox", whole("a 2 GB MBOX", 2e9, writeMbox)},
		{"zip", whole("a 2 GB ZIP", 2e9, writeZIP)}, {"pst", pst}, {"image", image}, {"slack", slack},
		{"digests", digests}, {"start", start},
	}
	var names []string
	for _, benchmark := range all {
		names = append(names, benchmark.name)
	}
	b := new(bench)
	flag.StringVar(&b.custody, "custody", "bin/custody", "the built command")
	flag.StringVar(&b.dir, "dir", ".local/bench", "where inputs and matters go; it needs 16 GB")
	flag.Float64Var(&b.scale, "scale", 1, "multiply every input's size by this")
	only := flag.String("only", strings.Join(names, ","), "which benchmarks to run")
	flag.Parse()

	b.dir = filepath.Join(b.dir, "work")
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			log.Fatalf("%q is none of %v", name, names)
		}
		if err := b.inCleanFolder(all[i].run); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		fmt.Println()
	}
}

func (b *bench) inCleanFolder(run func(*bench) error) error {
	if err := os.RemoveAll(b.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(b.path("input"), 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	return run(b)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// label says when a benchmark is not at its full size.
func (b *bench) label(name string) string {
	if b.scale != 1 {
		return fmt.Sprintf("%s, scaled by %g", name, b.scale)
	}
	return name
}

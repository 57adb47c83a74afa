package ziptest

import (
	"maps"
	"slices"
	"testing"

	"custody/shared/extract"
	"custody/shared/testkit/extracttest"
)

// FuzzParts mutates one part of a package at a time. Mutations of the whole ZIP would stop at its checksums.
func FuzzParts(f *testing.F, format extract.Format, packages ...map[string]string) {
	for i, parts := range packages {
		for j, name := range slices.Sorted(maps.Keys(parts)) {
			f.Add(uint8(i), uint8(j), parts[name])
		}
	}
	f.Fuzz(func(t *testing.T, whichPackage, whichPart uint8, content string) {
		parts := maps.Clone(packages[int(whichPackage)%len(packages)])
		parts[slices.Sorted(maps.Keys(parts))[int(whichPart)%len(parts)]] = content
		in := extracttest.Input(t, "fuzz", Build(t, parts))
		if _, ok := format.Sniff(in); ok {
			extracttest.Read(t, format, in)
		}
	})
}

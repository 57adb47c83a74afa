package binhex_test

import (
	"strings"
	"testing"

	"custody/shared/extract/archive/binhex"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/testkit/extracttest"
)

// The checksums in file come from Python's binascii.crc_hqx.
const file = "\n" + binhex.Notice + " 4.0)\n" + ":#'0KCSiZG(Kd!&4&@&4dG(Kd!!!!!!!4!!!!\"(mB\r\nFfPRELf3#*!!D'9bC9qID@0[E[lL:\n"

func TestForks(t *testing.T) {
	forks := []membertest.File{{Path: "café.txt", Data: "sign--------\x90here"}, {Path: "café.txt.rsrc", Data: "icon"}}
	input := extracttest.Input(t, "a", []byte(file))
	membertest.Expect(t, extracttest.Read(t, binhex.Format(), input), membertest.Want{Files: forks})
	membertest.Expect(t, extracttest.Read(t, membertest.Resumed(binhex.Format(), 1), input), membertest.Want{Files: forks[1:]})
}

func TestDamageIsNeverSilent(t *testing.T) {
	for i := strings.Index(file, ":") + 1; i < len(file)-3; i++ {
		for _, damaged := range []string{file[:i], file[:i] + "q" + file[i+1:]} {
			got := extracttest.Read(t, binhex.Format(), extracttest.Input(t, "a", []byte(damaged)))
			exceptions := got.Exception
			for _, child := range got.Children {
				exceptions += child.Exception
			}
			if exceptions == "" && damaged != file {
				t.Errorf("%q has no exception", damaged)
			}
		}
	}
}

func FuzzRead(f *testing.F) { extracttest.Fuzz(f, binhex.Format(), []byte(file)) }

package rarfile_test

import (
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/rarfile"
	"custody/shared/testkit/extracttest"
)

// Each set has one member, which should be "alpha", with a piece in each of three volumes.

// volumes5 gives the member a BLAKE2 digest, which only its last header has right.
func volumes5(pieces ...string) (volumes [][]byte) {
	const continued, continues = 8, 16
	for i, piece := range pieces {
		main, flags, more := vints(1, 0, 3, i), 3|continued|continues, 1
		digest := make([]byte, 32)
		if i == 0 {
			main = vints(1, 0, 1)
			flags &^= continued
		}
		if i == len(pieces)-1 {
			flags &^= continues
			more = 0
			digest, _ = hex.DecodeString("e7b6a63eb62a407278eba65a7f4d88a0c1942289c318452b722e2a143b88b0cd")
		}
		extra := sized(vints(2, 0), digest)
		member := header5(vints(2, flags, len(extra), len(piece), 0, len("alpha"), 0o644, 0, 1), sized([]byte("a")), extra)
		volumes = append(volumes, slices.Concat([]byte("Rar!\x1a\x07\x01\x00"), header5(main), member, []byte(piece), header5(vints(5, 0, more))))
	}
	return volumes
}

func volumes4(pieces ...string) (volumes [][]byte) {
	const volume, firstVolume, continued, continues = 0x0001, 0x0100, 1, 2
	for i, piece := range pieces {
		main, flags, more := uint16(volume), uint16(0x8000|continued|continues), uint16(1)
		if i == 0 {
			main |= firstVolume
			flags &^= continued
		}
		if i == len(pieces)-1 {
			flags &^= continues
			more = 0
		}
		member := header4(0x74, flags, u32(uint32(len(piece))), u32(uint32(len("alpha"))), []byte{2},
			u32(crc32.ChecksumIEEE([]byte("alpha"))), u32(40<<25|3<<21|4<<16), []byte{29, '0', 1, 0}, u32(0x20), []byte("a"))
		start := append([]byte("Rar!\x1a\x07\x00"), header4(0x73, main, make([]byte, 6))...)
		volumes = append(volumes, slices.Concat(start, member, []byte(piece), header4(0x7b, more)))
	}
	return volumes
}

func TestVolumes(t *testing.T) {
	for _, c := range []struct {
		name  string
		build func(pieces ...string) [][]byte
		names []string
	}{
		{name: "RAR 5", build: volumes5, names: []string{"2024 mail.part01.rar", "2024 mail.part02.rar", "2024 mail.part03.rar"}},
		{name: "RAR 4 with old names", build: volumes4, names: []string{"SET.RAR", "SET.R00", "SET.R01"}},
	} {
		folder := func(pieces ...string) map[string][]byte {
			files := map[string][]byte{}
			for i, volume := range c.build(pieces...) {
				files[c.names[i]] = volume
			}
			return files
		}
		readAmong := func(t *testing.T, name string, files map[string][]byte) (extracttest.Result, []string) {
			in, siblings := extracttest.InputAmong(t, name, files)
			got := extracttest.Read(t, rarfile.Format(), in)
			return got, siblings.Joined
		}
		expectDetail := func(t *testing.T, got extracttest.Result, want string) {
			t.Helper()
			if got.Exception != evidence.Corrupt || !strings.Contains(strings.ToLower(got.Detail), strings.ToLower(want)) {
				t.Errorf("got %q, want %q", got.Detail, want)
			}
		}
		t.Run(c.name+"/whole", func(t *testing.T) {
			got, joined := readAmong(t, c.names[0], folder("al", "p", "ha"))
			membertest.Expect(t, got, membertest.Want{Files: []membertest.File{{Path: "a", Data: "alpha"}}})
			if !slices.Equal(joined, c.names[1:]) {
				t.Errorf("it joined %q", joined)
			}
		})
		t.Run(c.name+"/resumed", func(t *testing.T) {
			in, siblings := extracttest.InputAmong(t, c.names[0], folder("al", "p", "ha"))
			membertest.Expect(t, extracttest.Read(t, membertest.Resumed(rarfile.Format(), 1), in), membertest.Want{})
			if !slices.Equal(siblings.Joined, c.names[1:]) {
				t.Errorf("it joined %q", siblings.Joined)
			}
		})
		t.Run(c.name+"/damaged in the middle", func(t *testing.T) {
			got, _ := readAmong(t, c.names[0], folder("al", "b", "ha"))
			membertest.Expect(t, got, membertest.Want{Files: []membertest.File{{Path: "a", Data: "albha", Exception: evidence.Corrupt}}})
		})
		t.Run(c.name+"/a volume absent", func(t *testing.T) {
			files := folder("al", "p", "ha")
			delete(files, c.names[1])
			got, _ := readAmong(t, c.names[0], files)
			expectDetail(t, got, c.names[1]+`" of this multi-volume set is absent`)
		})
		t.Run(c.name+"/a later volume", func(t *testing.T) {
			got, _ := readAmong(t, c.names[2], folder("al", "p", "ha"))
			expectDetail(t, got, `has not been read with "`+c.names[0])
		})
		t.Run(c.name+"/inside another file", func(t *testing.T) {
			got := extracttest.Read(t, rarfile.Format(), extracttest.Input(t, c.names[0], c.build("al", "p", "ha")[0]))
			expectDetail(t, got, "Save the whole set to one folder")
		})
	}
}

func TestAHeaderThatIsTooShortIsDamage(t *testing.T) {
	const oldSubBlock, endBlockSize = 0x77, 7
	volumes := volumes4("al", "pha")
	first := slices.Concat(volumes[0][:len(volumes[0])-endBlockSize], header4(oldSubBlock, 1))
	in, _ := extracttest.InputAmong(t, "set.rar", map[string][]byte{"set.rar": first, "set.r00": volumes[1]})
	got := extracttest.Read(t, rarfile.Format(), in)
	if !strings.Contains(got.Detail, "a header is damaged") || len(got.Children) != 1 || string(got.Children[0].Data) != "al" {
		t.Errorf("got %q, with %+v", got.Detail, got.Children)
	}
}

func FuzzVolumes(f *testing.F) {
	set := func(volumes [][]byte, names ...string) extracttest.Set {
		files := map[string][]byte{}
		for i, volume := range volumes {
			files[names[i]] = volume
		}
		return extracttest.Set{Format: rarfile.Format(), First: names[0], Files: files}
	}
	extracttest.FuzzSets(f,
		set(volumes5("al", "p", "ha"), "set.part1.rar", "set.part2.rar", "set.part3.rar"),
		set(volumes4("al", "p", "ha"), "set.rar", "set.r00", "set.r01"))
}

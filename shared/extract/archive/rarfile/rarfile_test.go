package rarfile_test

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/rarfile"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, data []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, rarfile.Format(), extracttest.Input(t, "test", data, passwords...))
}

func TestBothVersions(t *testing.T) {
	a := file{name: "a", content: "alpha"}
	b := file{name: "b", content: "bravo"}
	for version, build := range map[string]func(flags int, files ...file) []byte{
		"4": func(flags int, files ...file) []byte { return rar4(uint16(flags), files...) },
		"5": func(flags int, files ...file) []byte { return rar5(flags, "", files...) },
	} {
		t.Run(version, func(t *testing.T) {
			two := build(0, a, b)
			membertest.Expect(t, read(t, two), membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}})
			membertest.Expect(t, read(t, build(0)), membertest.Want{Exception: evidence.Empty})
			membertest.Expect(t, read(t, slices.Concat([]byte("MZ Rar!\x1a\x07\x00 stub"), two)), membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}})
			membertest.Expect(t, read(t, bytes.Replace(two, []byte("alpha"), []byte("alpho"), 1)), membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpho", Exception: evidence.Corrupt},
				{Path: "b", Data: "bravo"},
			}})
			cut := two[:bytes.Index(two, []byte("vo"))]
			membertest.Expect(t, read(t, cut), membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bra", Exception: evidence.Corrupt},
			}})
			membertest.Expect(t, extracttest.Read(t, membertest.Resumed(rarfile.Format(), 2), extracttest.Input(t, "test", cut)),
				membertest.Want{Exception: evidence.Corrupt})

			commented := build(0, file{name: "CMT", content: "see a", service: true}, a)
			if got := read(t, commented); got.Text != "see a" || got.Exception != "" || len(got.Children) != 1 {
				t.Errorf("a comment: %+v", got)
			}
			membertest.Expect(t, read(t, build(0, a, file{name: "STM", content: "x", service: true})),
				membertest.Want{Exception: evidence.Partial, Files: []membertest.File{
					{Path: "a", Data: "alpha"},
				}})

			mixed := build(0, a, file{name: "b", content: "bravo", password: "sesame"}, file{name: "c", content: "charlie", password: "other"})
			membertest.Expect(t, read(t, mixed), membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Exception: evidence.Encrypted},
				{Path: "c", Exception: evidence.Encrypted},
			}})
			membertest.Expect(t, read(t, mixed, "other"), membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Exception: evidence.Encrypted},
				{Path: "c", Data: "charlie"},
			}})
			membertest.Expect(t, read(t, mixed, "other", "sesame"), membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
				{Path: "c", Data: "charlie"},
			}})
		})
	}
}

func TestEncryptedHeaders(t *testing.T) {
	data := rar5(0, "sesame", file{name: "a", content: "alpha", password: "sesame"})
	membertest.Expect(t, read(t, data), membertest.Want{Exception: evidence.Encrypted})
	membertest.Expect(t, read(t, data, "wrong"), membertest.Want{Exception: evidence.Encrypted})
	membertest.Expect(t, read(t, data, "wrong", "sesame"), membertest.Want{Files: []membertest.File{
		{Path: "a", Data: "alpha"},
	}})
}

func TestBLAKE2Checksums(t *testing.T) {
	// The digests come from Python's hashlib, with the tree parameters of BLAKE2sp.
	member := func(name, content, digest string) file {
		sum, _ := hex.DecodeString(digest)
		return file{name: name, content: content, blake2: sum}
	}
	sound := []file{
		member("short", "alpha", "e7b6a63eb62a407278eba65a7f4d88a0c1942289c318452b722e2a143b88b0cd"),
		member("a block for each leaf", strings.Repeat("x", 512), "b3ca82111d6e3c16ee1d6ed5c7e6febcb60fc154c67f0493cabfe4d4339503f7"),
		{name: "with a CRC", content: "bravo"},
		member("long", strings.Repeat("0123456789", 300), "fc243cbc571b2ace8e68e822b9404288338c0d09473f16bfa113dd5a02cfad5b"),
	}
	damaged := file{name: "damaged", content: "alpho", blake2: sound[0].blake2}
	cases := []struct{ name, filePassword, headerPassword string }{
		{name: "plain"},
		{name: "encrypted files", filePassword: "sesame"},
		{name: "encrypted headers", filePassword: "sesame", headerPassword: "sesame"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			files := append([]file{damaged}, sound...)
			var want membertest.Want
			for i := range files {
				files[i].password = c.filePassword
				want.Files = append(want.Files, membertest.File{Path: files[i].name, Data: files[i].content})
			}
			want.Files[0].Exception = evidence.Corrupt
			data := rar5(0, c.headerPassword, files...)
			got := read(t, data, "wrong", "sesame")
			membertest.Expect(t, got, want)
			if got.Metadata.PasswordProtected != (c.filePassword != "") {
				t.Errorf("PasswordProtected is %t", got.Metadata.PasswordProtected)
			}
			resumed := extracttest.Read(t, membertest.Resumed(rarfile.Format(), 2), extracttest.Input(t, "test", data, "sesame"))
			membertest.Expect(t, resumed, membertest.Want{Files: want.Files[2:]})
		})
	}
}

func TestThePasswordIsNotBlamedForTheCipherOfRAR2(t *testing.T) {
	got := read(t, rar4(0, file{name: "a", content: "sixteen  letters", oldCipher: true}), "sesame")
	membertest.Expect(t, got, membertest.Want{Files: []membertest.File{{Path: "a", Exception: evidence.Unsupported}}})
}

func TestLink(t *testing.T) {
	membertest.Expect(t, read(t, rar5(0, "", file{name: "link", link: "a"})), membertest.Want{Files: []membertest.File{
		{Path: "link", Exception: evidence.NotAFile},
	}})
}

// solid's second member is one match, of 4 bytes from 4 back, into the first.
func solid(password string) []byte {
	return rar5(4, "",
		file{name: "a", content: "memo", password: password, packed: pack5(code{'m', 9}, code{'e', 9}, code{'m', 9}, code{'o', 9})},
		file{name: "b", content: "memo", password: password, packed: pack5(code{264, 9}, code{3, 6}), solid: true})
}

func TestSolid(t *testing.T) {
	for _, password := range []string{"", "sesame"} {
		membertest.Expect(t, read(t, solid(password), password), membertest.Want{Files: []membertest.File{
			{Path: "a", Data: "memo"},
			{Path: "b", Data: "memo"},
		}})
		resumed := extracttest.Read(t, membertest.Resumed(rarfile.Format(), 1), extracttest.Input(t, "test", solid(password), password))
		membertest.Expect(t, resumed, membertest.Want{Files: []membertest.File{
			{Path: "b", Data: "memo"},
		}})
	}
}

func TestTimeIgnoresTheHostsZone(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("east", 9*3600)
	defer func() { time.Local = local }()
	if got := read(t, rar4(0, file{name: "a", content: "x"})).Children[0].Modified; got != time.Date(2020, 3, 4, 5, 6, 8, 0, time.UTC) {
		t.Errorf("modified %v", got)
	}
}

func FuzzRead(f *testing.F) {
	a := file{name: "a", content: "alpha"}
	hashed := file{name: "b", content: "bravo", password: "sesame", blake2: make([]byte, 32)}
	comment := file{name: "CMT", content: "see a", service: true}
	extracttest.Fuzz(f, membertest.WithPassword(rarfile.Format(), "sesame"),
		rar4(0, comment, a, a), rar5(0, "", comment, a), solid(""), solid("sesame"), rar5(0, "sesame", a),
		rar5(0, "", hashed), rar5(0, "sesame", hashed))
}

package rarfile_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/rarfile"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, data []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, rarfile.Format(), extracttest.Input(t, "test", data, passwords...))
}

func TestBothVersions(t *testing.T) {
	a, b := file{name: "a", content: "alpha"}, file{name: "b", content: "bravo"}
	for version, build := range map[string]func(flags int, files ...file) []byte{
		"4": func(flags int, files ...file) []byte { return rar4(uint16(flags), files...) },
		"5": func(flags int, files ...file) []byte { return rar5(flags, "", files...) },
	} {
		t.Run(version, func(t *testing.T) {
			two := build(0, a, b)
			membertest.Expect(t, read(t, two), "a=alpha b=bravo")
			membertest.Expect(t, read(t, build(0)), "!empty")
			membertest.Expect(t, read(t, slices.Concat([]byte("MZ Rar!\x1a\x07\x00 stub"), two)), "a=alpha b=bravo")
			membertest.Expect(t, read(t, bytes.Replace(two, []byte("alpha"), []byte("alpho"), 1)), "a=alpho!corrupt b=bravo")
			cut := two[:bytes.Index(two, []byte("vo"))]
			membertest.Expect(t, read(t, cut), "a=alpha b=bra!corrupt !corrupt")
			membertest.Expect(t, extracttest.Read(t, membertest.Resumed(rarfile.Format(), 2), extracttest.Input(t, "test", cut)), "!corrupt")
			if got := read(t, build(1, a)); !strings.Contains(got.Detail, "multi-volume") || len(got.Children) != 1 {
				t.Errorf("a volume: %q, %d children", got.Detail, len(got.Children))
			}

			commented := build(0, file{name: "CMT", content: "see a", service: true}, a)
			if got := read(t, commented); got.Text != "see a" || got.Exception != "" || len(got.Children) != 1 {
				t.Errorf("a comment: %+v", got)
			}
			membertest.Expect(t, read(t, build(0, a, file{name: "STM", content: "x", service: true})), "a=alpha !partial")

			mixed := build(0, a, file{name: "b", content: "bravo", password: "sesame"}, file{name: "c", content: "charlie", password: "other"})
			membertest.Expect(t, read(t, mixed), "a=alpha b=!encrypted c=!encrypted !encrypted")
			membertest.Expect(t, read(t, mixed, "other"), "a=alpha b=!encrypted c=charlie !encrypted")
			membertest.Expect(t, read(t, mixed, "other", "sesame"), "a=alpha b=bravo c=charlie")
		})
	}
}

func TestEncryptedHeaders(t *testing.T) {
	data := rar5(0, "sesame", file{name: "a", content: "alpha", password: "sesame"})
	membertest.Expect(t, read(t, data), "!encrypted")
	membertest.Expect(t, read(t, data, "wrong"), "!encrypted")
	membertest.Expect(t, read(t, data, "wrong", "sesame"), "a=alpha")
}

func TestLink(t *testing.T) {
	membertest.Expect(t, read(t, rar5(0, "", file{name: "link", link: "a"})), "link=!not_a_file")
}

// solid's second member is one match, of 4 bytes from 4 back, into the first.
func solid(password string) []byte {
	return rar5(4, "",
		file{name: "a", content: "memo", password: password, packed: pack5(code{'m', 9}, code{'e', 9}, code{'m', 9}, code{'o', 9})},
		file{name: "b", content: "memo", password: password, packed: pack5(code{264, 9}, code{3, 6}), solid: true})
}

func TestSolid(t *testing.T) {
	for _, password := range []string{"", "sesame"} {
		membertest.Expect(t, read(t, solid(password), password), "a=memo b=memo")
		resumed := extracttest.Read(t, membertest.Resumed(rarfile.Format(), 1), extracttest.Input(t, "test", solid(password), password))
		membertest.Expect(t, resumed, "b=memo")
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
	comment := file{name: "CMT", content: "see a", service: true}
	extracttest.Fuzz(f, membertest.WithPassword(rarfile.Format(), "sesame"), rar4(0, comment, a, a), rar5(0, "", comment, a), solid(""), solid("sesame"), rar5(0, "sesame", a))
}

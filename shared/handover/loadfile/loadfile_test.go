package loadfile_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"custody/shared/handover/loadfile"
	"custody/shared/handover/loadfile/loadfiletest"
)

func write(t *testing.T, format loadfile.Format, bom bool, values ...string) (text string, escaped []int) {
	t.Helper()
	var b strings.Builder
	w := loadfile.NewWriter(&b, format, bom)
	w.Escaped = func(field int) { escaped = append(escaped, field) }
	if err := w.Write(values...); err != nil {
		t.Fatal(err)
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return b.String(), escaped
}

func TestBytes(t *testing.T) {
	text, escaped := write(t, loadfile.DAT, true, "=1+1", "a\nb", "a\r\nb\rc", "Acme®", "þú", "\x14", "")
	want := "\uFEFFþ=1+1þ\x14þa®bþ\x14þa®b®cþ\x14þAcmeⓇþ\x14þþþúþ\x14þ␔þ\x14þþ\r\n"
	if text != want || !slices.Equal(escaped, []int{2, 3, 4, 5}) {
		t.Errorf("DAT: got %q with escapes in %v, want %q", text, escaped, want)
	}
	text, escaped = write(t, loadfile.CSV, false, "=1+1", "+1", "-1", "@a", "\t=x", "'=x", `a"b`, "a-b", "'tis")
	if want := `"'=1+1","'+1","'-1","'@a","'` + "\t" + `=x","''=x","a""b","a-b","'tis"` + "\r\n"; text != want || len(escaped) != 6 {
		t.Errorf("CSV: got %q with guards in %v, want %q", text, escaped, want)
	}
}

func TestAnyValueReadsBack(t *testing.T) {
	values := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("þÞ®Ⓡ␔␀\u2060\x14\x01\n\t \u00A0'\"=+-@,;að山ع"))), 2, 5)
	for seed := range 300 {
		want := values.Example(seed)
		for format, parse := range map[loadfile.Format]func(string) ([][]string, error){
			loadfile.DAT: loadfiletest.ParseDAT, loadfile.CSV: loadfiletest.ParseCSV,
		} {
			text, _ := write(t, format, seed%2 == 0, want...)
			if rows, err := parse(text); err != nil || len(rows) != 1 || !slices.Equal(rows[0], want) {
				t.Fatalf("%s: %q came back as %q, %v", format, want, rows, err)
			}
		}
	}
}

func TestARowMustFitItsHeader(t *testing.T) {
	w := loadfile.NewWriter(new(strings.Builder), loadfile.DAT, false)
	if w.Write("a", "b") != nil || w.Write("1") == nil {
		t.Error("a short row was accepted")
	}
}

func TestOPT(t *testing.T) {
	var b strings.Builder
	for _, image := range []loadfile.Image{
		{Key: "A1", Volume: "V", Path: "IMAGES/A1.tif", Pages: 2},
		{Key: "A2", Volume: "V", Path: "IMAGES/A2.tif"},
	} {
		if err := loadfile.WriteOPT(&b, image); err != nil {
			t.Fatal(err)
		}
	}
	if want := "A1,V,IMAGES\\A1.tif,Y,,,2\r\nA2,V,IMAGES\\A2.tif,,,,\r\n"; b.String() != want {
		t.Errorf("got %q, want %q", b.String(), want)
	}
	if loadfile.WriteOPT(&b, loadfile.Image{Key: "A,1"}) == nil {
		t.Error("a key with a comma was accepted")
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{"a.PDF": "pdf", "a": "", "a.": "", "a.b:c": "", "a.txt ": "", `a.\..\b`: "", "a.文": ""} {
		if got := loadfile.Extension(name); got != want {
			t.Errorf("the extension of %q is %q, want %q", name, got, want)
		}
	}
	for prefix, valid := range map[string]bool{"ABC": true, "A-1_": true, "": false, "../A": false, "-A": false, "A B": false, "CON.": false} {
		if (loadfile.CheckPrefix(prefix) == nil) != valid {
			t.Errorf("the prefix %q: want valid to be %v", prefix, valid)
		}
	}
	if loadfile.Folder(1999) != "0001" || loadfile.Folder(2000) != "0002" {
		t.Error("a folder does not hold 2,000 files")
	}
}

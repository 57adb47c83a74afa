package imagepdf

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/testkit/testprog"
)

func sample(change func(*Page)) (file []byte, want Expected) {
	box := image.Rect(101, 10, 200, 50)
	page := Page{
		Image: image.NewGray(image.Rect(0, 0, 401, 100)), DPI: 300,
		Note: "Redacted: " + strings.Repeat("Privileged (work) ", 9), Number: "ABC000007",
		Lines: [][]Word{{{"café", image.Rect(5, 10, 90, 50)}, {"[REDACTED]", box}}, {{"Привет", image.Rect(5, 60, 200, 95)}}},
	}
	draw.Draw(page.Image, page.Image.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page.Image, box, image.Black, image.Point{}, draw.Src)
	want = Expected{page.Image.Rect.Size(), page.DPI, page.Note, page.Number, []image.Rectangle{box}}
	change(&page)
	var out bytes.Buffer
	w := NewWriter(&out, 1)
	w.Add(page)
	_ = w.Close()
	return out.Bytes(), want
}

func anyText(int, string) error { return nil }

func TestTextIsReadBack(t *testing.T) {
	file, want := sample(func(*Page) {})
	var got string
	err := Check(bytes.NewReader(file), []Expected{want}, func(_ int, text string) error { got = text; return nil })
	if err != nil || got != "café [REDACTED]\nПривет\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherProgramsReadIt(t *testing.T) {
	file, _ := sample(func(*Page) {})
	path := filepath.Join(t.TempDir(), "a.pdf")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(testprog.Path(t, "qpdf"), "--check", path).CombinedOutput(); err != nil {
		t.Errorf("qpdf: %v\n%s", err, out)
	}
	out, err := exec.Command(testprog.Path(t, "pdftotext"), path, "-").CombinedOutput()
	for _, want := range []string{"café [REDACTED]", "Привет", "Privileged (work)", "ABC000007"} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Errorf("pdftotext gave %q, %v; want %q", out, err, want)
		}
	}
}

func TestCheckNamesEachFault(t *testing.T) {
	good, want := sample(func(*Page) {})
	changed := func(change func(*Page)) []byte { file, _ := sample(change); return file }
	for says, file := range map[string][]byte{
		"not solid":             changed(func(p *Page) { p.Image.Pix[49*401+199] = 0x10 }),
		"margin":                changed(func(p *Page) { p.Number = "ABC000008" }),
		"dictionary":            changed(func(p *Page) { p.DPI = 200 }),
		"catalog":               bytes.Replace(good, []byte("/Catalog"), []byte("/Catalog/Title(x)"), 1),
		"list of pages":         bytes.Replace(good, []byte("/Count 1"), []byte("/Count 2"), 1),
		"cross-reference table": bytes.Replace(good, []byte("xref\n0"), []byte("7 0 obj\n(x)\nendobj\nxref\n0"), 1),
		"follows its end":       append(bytes.Clone(good), "% a revision"...),
		"image of page 1":       good[:bytes.Index(good, []byte("endstream"))-5],
	} {
		if err := Check(bytes.NewReader(file), []Expected{want}, anyText); !errors.Is(err, ErrWrong) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	for _, layer := range []string{"BT 0 Tr\nET\n", beginLine + "(x) Tj\n" + endLine, beginLine,
		beginLine + "/F 1 Tf 1 Tz 1 0 0 1 1 1 Tm /Span<</ActualText<feff0416>>> BDC <313233> Tj EMC\n" + endLine} {
		if _, plain := readLayer(layer); plain {
			t.Errorf("%q passed", layer)
		}
	}
}

func FuzzCheck(f *testing.F) {
	good, want := sample(func(*Page) {})
	f.Add(good)
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := Check(bytes.NewReader(file), []Expected{want}, anyText); err != nil && !errors.Is(err, ErrWrong) {
			t.Fatal(err)
		}
	})
}

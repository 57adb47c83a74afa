package raster_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"os"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/extract/subprocess"
)

func TestMain(m *testing.M) {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(nil))
	}
	os.Exit(m.Run())
}

func newPool(t *testing.T) *subprocess.Pool {
	pool := subprocess.NewPool(subprocess.Config{Size: 1})
	t.Cleanup(func() { pool.Close() })
	return pool
}

func collect(t *testing.T, extractor extract.Extractor, file []byte, render extract.Render) (pages []*raster.Page, err error) {
	err = raster.Pages(t.Context(), extractor, extract.Job{Data: file}, render, func(page *raster.Page) error {
		pages = append(pages, page)
		return nil
	})
	return pages, err
}

func mustDraw(t *testing.T, extractor extract.Extractor, file []byte, render extract.Render) []*raster.Page {
	t.Helper()
	pages, err := collect(t, extractor, file, render)
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if page.Fault != nil {
			t.Fatalf("page %d: %v", page.Index, page.Fault)
		}
	}
	return pages
}

// ink returns the bounds of what is dark.
func ink(picture image.Image) (bounds image.Rectangle) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y < 128 {
				bounds = bounds.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return bounds
}

// checkCharacters wants the page's characters to spell text and to lie on its ink.
func checkCharacters(t *testing.T, page *raster.Page, text string) {
	t.Helper()
	var spelt strings.Builder
	var boxes, cells image.Rectangle
	for _, c := range page.Characters {
		spelt.WriteRune(c.Rune)
		boxes, cells = boxes.Union(c.Box), cells.Union(c.Cell)
	}
	if got := strings.Join(strings.Fields(spelt.String()), " "); got != text {
		t.Errorf("the text is %q, want %q", got, text)
	}
	if dark := ink(page.Image); dark.Empty() || !dark.In(boxes.Inset(-2)) || !boxes.In(dark.Inset(-2)) || !dark.In(cells.Inset(-2)) {
		t.Errorf("the ink is at %v, the boxes at %v and the cells at %v", dark, boxes, cells)
	}
}

func TestCharactersFollowRotationAndCrop(t *testing.T) {
	pool := newPool(t)
	for slant, matrix := range map[int]string{0: "1 0 0 1 0 0", 90: "0 -1 1 0 -400 500", 270: "0 1 -1 0 900 300"} {
		for rotate := 0; rotate < 360; rotate += 90 {
			t.Run(fmt.Sprintf("drawn at %d, shown at %d", slant, rotate), func(t *testing.T) {
				var b pdftest.Builder
				b.Page(matrix+" cm "+pdftest.Lines("first line\nsecond line\nthird"),
					fmt.Sprintf("/Rotate %d/CropBox[30 200 500 760]", rotate))
				page := mustDraw(t, pool, b.Bytes(), extract.Render{DPI: 100, Characters: true})[0]
				checkCharacters(t, page, "first line second line third")
				if want := (720 - slant - rotate) % 360; page.Turn != want {
					t.Errorf("the turn is %d, want %d", page.Turn, want)
				}
			})
		}
	}
}

func TestFlatteningKeepsWhatThePageInherits(t *testing.T) {
	var b pdftest.Builder
	look := b.Stream("/Subtype/Form/BBox[0 0 200 20]"+pdftest.Resources, "BT /F 12 Tf 2 5 Td (stamped) Tj ET")
	form := b.Stream("/Subtype/Form/BBox[0 0 595 842]"+pdftest.Resources, "BT /F 12 Tf 72 820 Td (heading) Tj ET")
	content := b.Stream("", "/X Do")
	// Objects 7 and 8: a page, and a node that gives it its size and resources.
	b.Object("<</Type/Page/Parent 8 0 R/Contents " + content + "/Annots[<</Subtype/Stamp/Rect[72 300 272 320]/AP<</N " + look + ">>>>]>>")
	b.Object("<</Type/Pages/Count 1/Kids[7 0 R]/MediaBox[0 0 595 842]/Resources<</XObject<</X " + form + ">>>>>>")
	file := bytes.Replace(b.Bytes(), []byte("/Catalog/Pages 2 0 R"), []byte("/Catalog/Pages 8 0 R"), 1)
	page := mustDraw(t, newPool(t), file, extract.Render{DPI: 72, Characters: true})[0]
	if size := page.Image.Bounds().Size(); size != image.Pt(595, 842) {
		t.Errorf("the page is %v", size)
	}
	checkCharacters(t, page, "heading stamped")
}

func TestPDFPages(t *testing.T) {
	pool := newPool(t)
	var b pdftest.Builder
	b.Page(pdftest.Lines("words"), "")
	b.Page(pdftest.Picture(612, 792), "")
	b.Page("1 0 0 rg 0 0 612 792 re f", "")
	file := b.Bytes()

	t.Run("only those without text", func(t *testing.T) {
		pages := mustDraw(t, pool, file, extract.Render{DPI: 36, Unread: true})
		if len(pages) != 3 || pages[0].Image != nil || pages[1].Image == nil || pages[2].Image != nil || pages[2].Count != 3 {
			t.Errorf("got %+v", pages)
		}
	})
	t.Run("one, in colour", func(t *testing.T) {
		pages := mustDraw(t, pool, file, extract.Render{DPI: 36, From: 2, To: 3, Colour: true})
		if len(pages) != 1 || pages[0].Index != 2 || pages[0].Image.At(5, 5) != (color.RGBA{255, 0, 0, 255}) {
			t.Errorf("got %+v", pages)
		}
	})
	t.Run("a huge one is reduced", func(t *testing.T) {
		page := mustDraw(t, pool, file, extract.Render{DPI: 9600, To: 1})[0]
		if size := page.Image.Bounds().Size(); size.X*size.Y > raster.MaxPixels || page.DPI != (size.Y+5)/11 {
			t.Errorf("got %v at %d dpi", size, page.DPI)
		}
	})
	t.Run("locked", func(t *testing.T) {
		b.Password = "key"
		if _, err := collect(t, pool, b.Bytes(), extract.Render{}); evidence.FaultOf(err) == nil ||
			evidence.FaultOf(err).Code != evidence.Encrypted {
			t.Errorf("got %v", err)
		}
	})
}

package raster_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/extract/readers"
)

func inProcess() extract.Extractor { return readers.New(nil) }

func sample(t testing.TB, path string) []byte {
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// checkPattern wants what testdata/make.sh draws, each row repeated stretch times.
func checkPattern(t *testing.T, picture image.Image, stretch int) {
	t.Helper()
	if size := picture.Bounds().Size(); size != image.Pt(72, 40*stretch) {
		t.Fatalf("the size is %v", size)
	}
	for y := range 40 * stretch {
		for x := range 72 {
			r, g, b, _ := picture.At(x, y).RGBA()
			if dark := (x/8+y/stretch/8)%3 == 0; dark && max(r, g, b) > 0x3000 || !dark && min(r, g, b) < 0xd000 {
				t.Fatalf("the pixel at %d,%d is %v", x, y, picture.At(x, y))
			}
		}
	}
}

func TestTIFFCompressions(t *testing.T) {
	extractor := inProcess()
	paths, _ := filepath.Glob("testdata/*.tif")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, colour := range []bool{false, true} {
				checkPattern(t, mustDraw(t, extractor, sample(t, path), extract.Render{Colour: colour})[0].Image, 1)
			}
		})
	}
	t.Run("a fax's pixels are made square", func(t *testing.T) {
		page := mustDraw(t, extractor, sample(t, "testdata/coarse.fax"), extract.Render{})[0]
		checkPattern(t, page.Image, 2)
		if page.DPI != 200 || page.Guessed {
			t.Errorf("got %+v", page)
		}
	})
}

func TestDamageIsReported(t *testing.T) {
	extractor, scan := inProcess(), scantest.Draw("one\ntwo\nthree\nfour")
	wantFault := func(t *testing.T, file []byte, code evidence.Exception) *raster.Page {
		t.Helper()
		pages, err := collect(t, extractor, file, extract.Render{})
		if err != nil || len(pages) != 1 || pages[0].Fault == nil || pages[0].Fault.Code != code {
			t.Fatalf("got %+v, %v; want one page with %s", pages, err, code)
		}
		return pages[0]
	}
	t.Run("a JPEG that is cut short keeps its top", func(t *testing.T) {
		var file bytes.Buffer
		if err := jpeg.Encode(&file, scan, nil); err != nil {
			t.Fatal(err)
		}
		if page := wantFault(t, file.Bytes()[:file.Len()*2/3], evidence.Partial); ink(page.Image).Min != ink(scan).Min {
			t.Errorf("the ink is at %v, want it from %v", ink(page.Image), ink(scan).Min)
		}
	})
	t.Run("a strip that is no JPEG", func(t *testing.T) {
		wantFault(t, bytes.Replace(sample(t, "testdata/jpeg-ycbcr.tif"), []byte("\xff\xc0"), []byte("\xff\xcf"), 1), evidence.Partial)
	})
	t.Run("a size past the limit", func(t *testing.T) {
		file := scantest.PNG(scan)
		copy(file[16:], "\x00\x01\x00\x00\x00\x01\x00\x00")
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		wantFault(t, file, evidence.Limit)
	})
	t.Run("a TIFF that has lost its last page", func(t *testing.T) {
		file := scantest.TIFF(scan, scan, scan)
		pages, err := collect(t, extractor, file[:len(file)-500], extract.Render{})
		if len(pages) != 2 || ink(pages[1].Image) != ink(scan) || evidence.FaultOf(err) == nil {
			t.Errorf("got %d pages and %v", len(pages), err)
		}
	})
}

func TestLetteringOnAClearGroundShows(t *testing.T) {
	for _, shade := range []uint8{0, 255} {
		picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
		picture.Set(0, 0, color.Gray{shade})
		drawn := mustDraw(t, inProcess(), scantest.PNG(picture), extract.Render{})[0].Image.(*image.Gray)
		if !bytes.Equal(drawn.Pix, []byte{shade, ^shade}) {
			t.Errorf("lettering of shade %d gave %v", shade, drawn.Pix)
		}
	}
}

func FuzzPages(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.tif")
	for _, path := range paths {
		f.Add(sample(f, path))
	}
	f.Add(scantest.TIFF(image.NewGray(image.Rect(0, 0, 3, 2)), image.NewGray(image.Rect(0, 0, 1, 4))))
	extractor := inProcess()
	f.Fuzz(func(t *testing.T, file []byte) {
		pages, err := collect(t, extractor, file, extract.Render{DPI: 10, To: 4})
		faults := []*evidence.Fault{evidence.FaultOf(err)}
		for _, page := range pages {
			faults = append(faults, page.Fault)
			if page.Image == nil && page.Fault == nil {
				t.Errorf("page %d has neither a picture nor a fault", page.Index)
			}
		}
		for _, fault := range faults {
			if fault != nil && fault.Code == evidence.Crashed {
				t.Error(fault)
			}
		}
	})
}

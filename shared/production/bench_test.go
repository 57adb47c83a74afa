package production_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production/pageimage"
	"custody/shared/testkit/testprog"
)

// BenchmarkUnredactedPages produces letter pages of text with one parser, beside Poppler drawing them.
func BenchmarkUnredactedPages(b *testing.B) {
	const pages = 20
	page := strings.Repeat("The parties met at the quarry office and agreed the following terms in writing.\n", 45)
	source := string(pdftest.Text(slices.Repeat([]string{page}, pages)...))
	report := func(b *testing.B) { b.ReportMetric(float64(pages*b.N)/b.Elapsed().Seconds(), "pages/s") }
	for _, images := range []pageimage.Format{pageimage.PDF, pageimage.TIFF} {
		b.Run(string(images), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				matter := newBench(b, map[string]string{"a.pdf": source})
				options := matter.options("DOC00000001\n")
				options.Images = images
				b.StartTimer()
				matter.produce(options)
			}
			report(b)
		})
	}
	b.Run("pdftoppm", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command(testprog.Path(b, "pdftoppm"), "-r", "300", "-", "page")
			cmd.Dir = b.TempDir()
			cmd.Stdin = strings.NewReader(source)
			must(b, cmd.Run())
		}
		report(b)
	})
}

package imagepdf

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// Printable reports whether the PDF's font has every character of a text.
func Printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		_, ok := charmap.Windows1252.EncodeRune(r)
		return !ok
	})
}

// WriteText sets Printable lines on letter pages, wrapping those that are too long.
// The result is a source for drawing, and is not one of the files that Check accepts.
func WriteText(to io.Writer, lines []string) error {
	const (
		columns, rows = 86, 56
		page          = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
	)
	var wrapped []string
	for _, line := range lines {
		wrapped = append(wrapped, wrap(line, columns)...)
		if line == "" {
			wrapped = append(wrapped, "")
		}
	}
	for len(wrapped) > 0 && wrapped[len(wrapped)-1] == "" {
		wrapped = wrapped[:len(wrapped)-1]
	}
	if len(wrapped) == 0 {
		wrapped = []string{""}
	}
	w := &Writer{out: bufio.NewWriter(to)}
	w.begin((len(wrapped)+rows-1)/rows, 2)
	for part := range slices.Chunk(wrapped, rows) {
		content := "BT /F 10 Tf 12.5 TL 48 748 Td\n"
		for _, line := range part {
			content += "T* " + show(line) + "\n"
		}
		stream := deflate([]byte(content + "ET\n"))
		w.object(fmt.Sprintf(page, len(w.offsets)+2), nil)
		w.object(fmt.Sprintf(contentObject, len(stream)), stream)
	}
	return w.Close()
}

package tesseract

import (
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"custody/shared/evidence"
)

// recipe must be raised whenever Read would give another Result for the same picture.
const recipe = 1

// Version returns a digest of all that decides how the Engine reads: the program's own
// account of its version, the languages and their data.
func (e *Engine) Version(ctx context.Context) (evidence.Digest, error) {
	version, err := e.run(ctx, time.Minute, nil, "--version")
	if err != nil {
		return "", err
	}
	listing, err := e.run(ctx, time.Minute, nil, "--list-langs")
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%d %q %q %v\n", recipe, version, e.languages, e.orients)
	// Tesseract 5 begins the list with the data's folder, in quotes.
	_, rest, named := strings.Cut(string(listing), `"`)
	folder, _, _ := strings.Cut(rest, `"`)
	for language := range strings.SplitSeq(e.languages, "+") {
		if !named {
			break
		}
		// Data that cannot be read from here is known by its name alone.
		if data, err := os.Open(filepath.Join(folder, language+".traineddata")); err == nil {
			_, _ = io.Copy(sum, data)
			data.Close()
		}
	}
	return evidence.DigestOf(sum), nil
}

// Key returns a digest that is the same for two calls of Read only if they must give the same
// Result. Version is the Engine's. The key is empty for a picture that takes no time to read.
func Key(version evidence.Digest, picture image.Image, options Options) evidence.Digest {
	shades := grey(picture)
	if blank(shades) {
		return ""
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %+v %v\n", version, options, shades.Rect)
	for y := range shades.Rect.Dy() {
		sum.Write(shades.Pix[y*shades.Stride:][:shades.Rect.Dx()])
	}
	return evidence.DigestOf(sum)
}

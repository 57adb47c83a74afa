package redaction

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"image"

	"custody/shared/backend/store"
	"custody/shared/ocr/tesseract"
)

// readingFormat is the version of a stored OCR result, and part of its key.
const readingFormat = 1

// upright is how a page is read once it has been turned.
func upright(dpi int) tesseract.Options { return tesseract.Options{DPI: dpi, Fixed: true} }

// read is OCR, remembered by the pixels. It is nearly all of a job's time, so
// this is also the checkpoint from which a later attempt carries on.
func (w *worker) read(ctx context.Context, page *image.Gray, options tesseract.Options) (*tesseract.Result, error) {
	key, result := w.readingKey(page, options), new(tesseract.Result)
	data, err := store.ReadAll(ctx, w.vault, key)
	if err == nil {
		data, _, err = store.CutDigest(data)
	}
	if err == nil {
		return result, json.Unmarshal(data, result)
	}
	if errors.Is(err, store.ErrAltered) {
		// The page is read again, since a damaged reading could lack the very word to be covered.
		err = w.vault.Delete(ctx, key)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if w.engine == nil {
		if w.engine, err = tesseract.Find(ctx, w.Settings.OCRLanguages); err != nil {
			return nil, err
		}
		w.engine.Scratch = w.Matter.Scratch
	}
	options.Time = w.Settings.OCRPageTime
	stop := w.Time("ocr")
	result, err = w.engine.Read(ctx, page, options)
	stop()
	if err != nil {
		return nil, err
	}
	if err := w.remember(ctx, key, result); err != nil {
		return nil, err
	}
	return result, w.progress(ctx)
}

func (w *worker) readingKey(page *image.Gray, options tesseract.Options) string {
	sum := sha256.New()
	fmt.Fprintln(sum, readingFormat, w.Settings.OCRLanguages, page.Rect, options.DPI, options.Turn, options.Fixed)
	sum.Write(page.Pix)
	return fmt.Sprintf("%s%x", readingPrefix, sum.Sum(nil))
}

func (w *worker) remember(ctx context.Context, key string, result *tesseract.Result) error {
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return w.vault.create(ctx, key, store.WithDigest(data))
}

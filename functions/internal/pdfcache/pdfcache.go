// Package pdfcache is the Extractor of the deployed programs: helper processes,
// with PDFium's machine code shared through the derived store. Each new instance
// would otherwise spend seconds compiling it.
package pdfcache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"

	"custody/shared/backend/store"
	"custody/shared/extract"
	"custody/shared/extract/pdf/pdfium"
	"custody/shared/extract/subprocess"
)

// codePrefix is where the derived store keeps machine code.
const codePrefix = "code/"

// An Extractor implements extract.Extractor and extract.Renderer.
type Extractor struct {
	pool    *subprocess.Pool
	derived store.Blobs
	log     *slog.Logger

	mu sync.Mutex
	// shared is set once this instance's code is known to be in the store.
	shared bool
}

// New returns an Extractor. It makes no request and starts no process. The
// program's main must honour subprocess.Invoked.
func New(derived store.Blobs, log *slog.Logger) *Extractor {
	return &Extractor{pool: subprocess.NewPool(subprocess.Config{Size: 1}), derived: derived, log: log}
}

// Extract implements extract.Extractor.
func (e *Extractor) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if mayBePDF(job) {
		e.prepare(ctx)
	}
	return e.pool.Extract(ctx, job, to)
}

// Render implements extract.Renderer.
func (e *Extractor) Render(ctx context.Context, job extract.Job, render extract.Render, to extract.PageReceiver) error {
	if mayBePDF(job) {
		e.prepare(ctx)
	}
	return e.pool.Render(ctx, job, render, to)
}

// Close ends the helper process.
func (e *Extractor) Close() error { return e.pool.Close() }

// prepare gives this instance PDFium's code: from the store, or else by compiling
// and storing it. A failure costs only time, since a helper can compile for itself.
func (e *Extractor) prepare(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.shared {
		return
	}
	err := e.share(ctx)
	e.shared = err == nil
	if err != nil {
		e.log.Warn("PDFium's compiled code was not shared", "error", err)
	}
}

func (e *Extractor) share(ctx context.Context) error {
	cache, err := pdfium.DefaultCache()
	if err != nil {
		return err
	}
	key := codePrefix + pdfium.CacheKey()
	saved, err := e.derived.Open(ctx, key)
	if err == nil {
		defer saved.Close()
		if cache.Filled() || cache.Restore(saved) == nil {
			return nil
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	var packed bytes.Buffer
	if err := cache.Fill(); err != nil {
		return err
	}
	if err := cache.Save(&packed); err != nil {
		return err
	}
	return e.derived.Put(ctx, key, store.Bytes(packed.Bytes()))
}

// mayBePDF looks where PDF readers look for the header: in the first KB.
func mayBePDF(job extract.Job) bool {
	const window = 1024
	head := job.Data[:min(len(job.Data), window)]
	if job.Path != "" {
		file, err := os.Open(job.Path)
		if err != nil {
			return false
		}
		defer file.Close()
		head, _ = io.ReadAll(io.LimitReader(file, window))
	}
	return bytes.Contains(head, []byte("%PDF-"))
}

package ocr

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"image"
	"io"
	"sync"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/ocr/tesseract"
)

// resultPrefix is where the derived store keeps what was recognised in each picture. No row
// names these objects, so losing one costs only the time to recognise the picture again.
const resultPrefix = "ocr/"

// A recogniser reads each picture once, however many items hold it. It keeps only what
// Tesseract gave, never a failure, so an item's outcome does not depend on which came first.
type recogniser struct {
	engine *tesseract.Engine
	// version is empty if Tesseract would not give it. Nothing is then kept.
	version evidence.Digest

	mu sync.Mutex
	// busy has a channel for each picture that is being read, which is closed afterwards.
	busy map[evidence.Digest]chan struct{}
}

func newRecogniser(ctx context.Context, languages []string, scratch string) (*recogniser, error) {
	engine, err := tesseract.Find(ctx, languages)
	if err != nil {
		return nil, err
	}
	engine.Scratch = scratch
	version, err := engine.Version(ctx)
	if err != nil && evidence.FaultOf(err) == nil {
		return nil, err
	}
	return &recogniser{engine: engine, version: version, busy: map[evidence.Digest]chan struct{}{}}, nil
}

// read is Engine.Read, with the results kept in derived.
func (r *recogniser) read(
	ctx context.Context, derived store.Blobs, picture image.Image, options tesseract.Options,
) (*tesseract.Result, error) {
	key := tesseract.Key(r.version, picture, options)
	if key == "" || r.version == "" {
		return r.engine.Read(ctx, picture, options)
	}
	release, err := r.takeTurn(ctx, key)
	if err != nil {
		return nil, err
	}
	defer release()
	if result := loadResult(ctx, derived, key); result != nil {
		return result, nil
	}
	result, err := r.engine.Read(ctx, picture, options)
	if err != nil {
		return nil, err
	}
	return result, storeResult(ctx, derived, key, result)
}

// takeTurn waits until no other worker of this process is reading the same picture.
func (r *recogniser) takeTurn(ctx context.Context, key evidence.Digest) (release func(), err error) {
	mine := make(chan struct{})
	for {
		r.mu.Lock()
		other, taken := r.busy[key]
		if !taken {
			r.busy[key] = mine
		}
		r.mu.Unlock()
		if !taken {
			break
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.busy, key)
		close(mine)
	}, nil
}

// loadResult returns nil for a result that is absent, damaged or out of reach. Gzip's
// checksum shows damage, and the name in its header shows another picture's result.
func loadResult(ctx context.Context, derived store.Blobs, key evidence.Digest) *tesseract.Result {
	packed, err := store.ReadAll(ctx, derived, resultPrefix+string(key))
	if err != nil {
		return nil
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil || unpacker.Name != string(key) {
		return nil
	}
	data, err := io.ReadAll(unpacker)
	result := new(tesseract.Result)
	if err != nil || json.Unmarshal(data, result) != nil {
		return nil
	}
	return result
}

func storeResult(ctx context.Context, derived store.Blobs, key evidence.Digest, result *tesseract.Result) error {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	packer.Name = string(key)
	if err := errors.Join(json.NewEncoder(packer).Encode(result), packer.Close()); err != nil {
		return err
	}
	return derived.Put(ctx, resultPrefix+string(key), store.Bytes(packed.Bytes()))
}

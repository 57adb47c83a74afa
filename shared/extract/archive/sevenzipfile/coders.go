package sevenzipfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/bodgit/sevenzip"
	"github.com/stangelandcl/ppmd"

	"custody/shared/extract/archive/internal/decompress"
)

var errCoder = errors.New("the coder is not valid")

type decoder func(r io.Reader, properties []byte, size int64) (io.Reader, error)

// registerCoders adds Deflate64, and replaces the library's coders that
// allocate whatever a header asks for. The library has only a global table.
var registerCoders = sync.OnceFunc(func() {
	sevenzip.RegisterDecompressor([]byte("\x06\xf1\x07\x01"), new(keyCache).newCoder)
	for id, open := range map[string]decoder{
		"\x03\x01\x01":     decompress.LZMA,
		"\x21":             decompress.LZMA2,
		"\x03\x04\x01":     openPPMd,
		"\x04\x01\x09":     func(r io.Reader, _ []byte, _ int64) (io.Reader, error) { return decompress.Deflate64(r), nil },
		"\x04\xf7\x11\x01": func(r io.Reader, _ []byte, _ int64) (io.Reader, error) { return decompress.Zstd(r) },
	} {
		sevenzip.RegisterDecompressor([]byte(id), func(properties []byte, size uint64, sources []io.ReadCloser) (io.ReadCloser, error) {
			if len(sources) != 1 || size > math.MaxInt64 {
				return nil, errCoder
			}
			return &coder{source: sources[0], open: func(r io.Reader) (io.Reader, error) { return open(r, properties, int64(size)) }}, nil
		})
	}
})

// A coder allocates its dictionary or derives its key only once its source has given a byte, so
// that asking whether a folder is encrypted costs next to nothing.
type coder struct {
	source  io.ReadCloser
	open    func(io.Reader) (io.Reader, error)
	decoded io.Reader
}

func (c *coder) Read(p []byte) (int, error) {
	if c.decoded == nil {
		source := bufio.NewReader(c.source)
		if _, err := source.Peek(1); err != nil {
			return 0, err
		}
		decoded, err := c.open(source)
		if err != nil {
			return 0, err
		}
		c.decoded = decoded
	}
	return c.decoded.Read(p)
}

func (c *coder) Close() error { return c.source.Close() }

func openPPMd(r io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) != 5 {
		return nil, errors.New("the PPMd properties are not valid")
	}
	memory := binary.LittleEndian.Uint32(properties[1:])
	if memory > decompress.MaxWindow {
		return nil, decompress.ErrWindow()
	}
	decoded, err := ppmd.NewH7zReader(r, int(properties[0]), int(memory), int(size))
	return ppmdReader{&decoded}, err
}

// ppmdReader keeps the library's panics on damaged data from costing the whole archive.
type ppmdReader struct{ io.Reader }

func (r ppmdReader) Read(p []byte) (n int, err error) {
	defer func() {
		if recover() != nil {
			n = 0
			err = errors.New("the PPMd data is not valid")
		}
	}()
	return r.Reader.Read(p)
}

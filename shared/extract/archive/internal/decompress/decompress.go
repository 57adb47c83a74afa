// Package decompress holds the decoders that archive formats share. None lets
// a header claim more memory than MaxWindow.
package decompress

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"custody/shared/evidence"
)

// MaxWindow is the largest dictionary of any preset of 7-Zip, xz or zstd.
const MaxWindow = 256 << 20

// ErrWindow returns the Fault for a stream that needs more than MaxWindow.
func ErrWindow() error {
	return evidence.Limit.Faultf("It was compressed with a dictionary larger than the limit of %d MiB.", MaxWindow>>20)
}

// An inflater is pooled with its buffer, because an Office file has dozens of
// parts that are smaller than either.
type inflater struct {
	source *bufio.Reader
	flate  io.ReadCloser
}

var inflaters = sync.Pool{New: func() any {
	source := bufio.NewReaderSize(nil, 32<<10)
	return &inflater{source, flate.NewReader(source)}
}}

type deflateReader struct{ *inflater }

// Deflate decodes RFC 1951. Closing it is optional, and makes the next one cheaper.
func Deflate(r io.Reader) io.ReadCloser {
	f := inflaters.Get().(*inflater)
	f.source.Reset(r)
	_ = f.flate.(flate.Resetter).Reset(f.source, nil) // It has no way to fail.
	return &deflateReader{f}
}

func (d *deflateReader) Read(p []byte) (int, error) {
	if d.inflater == nil {
		return 0, io.ErrClosedPipe
	}
	return d.flate.Read(p)
}

func (d *deflateReader) Close() error {
	if d.inflater != nil {
		d.source.Reset(nil)
		inflaters.Put(d.inflater)
		d.inflater = nil
	}
	return nil
}

type zstdReader struct{ decoder *zstd.Decoder }

// Zstd decodes one or more frames of RFC 8878, without starting a goroutine.
func Zstd(r io.Reader) (io.Reader, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
	return zstdReader{decoder}, err
}

func (z zstdReader) Read(p []byte) (int, error) {
	n, err := z.decoder.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = ErrWindow()
	}
	return n, err
}

// window returns the dictionary that size bytes of output need. No match
// reaches back further than the output is long, whatever the header asks for.
func window(declared, size int64) (int, error) {
	if size >= 0 {
		declared = min(declared, size)
	}
	if declared > MaxWindow {
		return 0, ErrWindow()
	}
	return int(max(declared, lzma.MinDictCap)), nil
}

// LZMA decodes a raw stream, given its five bytes of properties. A size of -1
// is unknown, and then the stream must have an end marker.
func LZMA(r io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) != 5 {
		return nil, errors.New("the LZMA properties are not valid")
	}
	dictionary, err := window(int64(binary.LittleEndian.Uint32(properties[1:])), size)
	if err != nil {
		return nil, err
	}
	header := binary.LittleEndian.AppendUint32([]byte{properties[0]}, uint32(dictionary))
	header = binary.LittleEndian.AppendUint64(header, uint64(size))
	return lzma.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(header), r)))
}

// LZMA2 decodes a raw stream, given its one byte of properties, and reads
// nothing past the stream's end. A size of -1 is unknown.
func LZMA2(r io.Reader, properties []byte, size int64) (io.Reader, error) {
	if len(properties) != 1 || properties[0] > 40 {
		return nil, errors.New("the LZMA2 properties are not valid")
	}
	dictionary, err := window(int64(2|properties[0]&1)<<(properties[0]/2+11), size)
	if err != nil {
		return nil, err
	}
	return lzma.Reader2Config{DictCap: dictionary}.NewReader2(r)
}

package raster

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/image/tiff"

	"custody/shared/evidence"
)

// Values of Compression: TIFF 6.0, and Adobe's Technical Notes of 2002.
const (
	uncompressed = 1
	huffmanRuns  = 2
	faxGroup3    = 3
	faxGroup4    = 4
	lzw          = 5
	oldJPEG      = 6
	newJPEG      = 7
	deflate      = 8
	packBits     = 32773
	oldDeflate   = 32946
)

// maxCompressed bounds the bytes of one picture that are held for PDFium.
const maxCompressed = 256 << 20

var errTooLarge = &evidence.Fault{Code: evidence.Limit, Detail: "The picture's data passes the limit of 256 MiB or 65,536 strips."}

func (d *drawing) decodeTIFF(page ifd) (image.Image, error) {
	const chunky = 1
	if page.Number(tagPlanarConfiguration, chunky) != chunky && page.Number(tagSamplesPerPixel, 1) > 1 {
		return nil, evidence.Unsupported.Faultf("There is no decoder for a TIFF that keeps its colours in separate planes.")
	}
	var damage error
	// Go's library takes only the plainest Group 3, and no BigTIFF.
	if !page.Big && page.Number(tagCompression, uncompressed) != faxGroup3 {
		file := io.NewSectionReader(asFirst{page}, 0, d.in.Size)
		_, err := tiff.DecodeConfig(file)
		if err == nil {
			var decoded image.Image
			if decoded, err = tiff.Decode(file); err == nil {
				return decoded, nil
			} else if _, unsupported := errors.AsType[tiff.UnsupportedError](err); !unsupported {
				damage = err
			}
		}
	}
	size := image.Pt(int(page.Number(tagImageWidth, 0)), int(page.Number(tagImageLength, 0)))
	pieces, whole, err := page.pieces(size)
	if err == nil && !whole {
		damage = evidence.Corrupt.Faultf("The picture is cut short.")
	}
	var decoded image.Image
	if err == nil && len(pieces) > 0 {
		decoded, err = d.assemble(size, pieces)
	}
	if damage != nil && (err == nil || evidence.FaultOf(err) != nil) {
		return decoded, damage
	}
	return decoded, err
}

// pieces returns a page's strips (TIFF 6.0 section 3) or tiles (section 15), and
// whether the file holds them all.
func (d ifd) pieces(size image.Point) (pieces []piece, whole bool, err error) {
	const maxPieces, lowBitFirst = 1 << 16, 2
	step := image.Pt(size.X, int(min(d.Number(tagRowsPerStrip, int64(size.Y)), int64(size.Y))))
	offsets, lengths := d.Numbers(tagStripOffsets), d.Numbers(tagStripByteCounts)
	tiled := d.Number(tagTileWidth, 0) > 0
	if tiled {
		step = image.Pt(int(min(d.Number(tagTileWidth, 0), MaxSide)), int(min(d.Number(tagTileLength, 0), MaxSide)))
		offsets, lengths = d.Numbers(tagTileOffsets), d.Numbers(tagTileByteCounts)
	}
	compression := d.Number(tagCompression, uncompressed)
	if start := d.Number(tagJPEGInterchangeFormat, 0); compression == oldJPEG && start > 0 && len(offsets) > 0 && len(lengths) > 0 {
		// One JPEG file, whose scan the strips point into.
		end := max(start+d.Number(tagJPEGInterchangeFormatLength, 0), offsets[len(offsets)-1]+lengths[len(lengths)-1])
		step = size
		offsets = []int64{start}
		lengths = []int64{end - start}
	}
	if min(step.X, step.Y) <= 0 {
		step = size
	}
	across, down := (size.X+step.X-1)/step.X, (size.Y+step.Y-1)/step.Y
	count := min(across*down, len(offsets), len(lengths))
	if count > maxPieces {
		return nil, false, errTooLarge
	}
	whole = count == across*down
	tables := d.Bytes(tagJPEGTables)
	tables = bytes.TrimSuffix(tables, []byte("\xff\xd9"))
	colours, held := d.colours(), int64(0)
	for i := range count {
		bounds := image.Rectangle{Max: step}.Add(image.Pt(i%across*step.X, i/across*step.Y))
		if !tiled {
			bounds.Max.Y = min(bounds.Max.Y, size.Y)
		}
		filter := d.filter(compression, bounds.Size())
		if colours == "" || filter == "" && compression != uncompressed {
			return nil, false, evidence.Unsupported.Faultf("There is no decoder for a TIFF with compression %d and these colours.", compression)
		}
		length := max(0, min(lengths[i], d.in.Size-offsets[i]))
		held += length + int64(len(tables)+len(colours))
		if held > maxCompressed {
			return nil, false, errTooLarge
		}
		data := d.Load(offsets[i], length)
		whole = whole && data != nil && length == lengths[i]
		if data == nil {
			continue
		}
		switch {
		case compression == newJPEG && len(tables) > 0:
			data = slices.Concat(tables, bytes.TrimPrefix(data, []byte("\xff\xd8")))
		case compression != newJPEG && compression != oldJPEG && d.Number(tagFillOrder, 1) == lowBitFirst:
			for j, b := range data {
				data[j] = bits.Reverse8(b)
			}
		}
		pieces = append(pieces, piece{bounds, colours + filter, data})
	}
	return pieces, whole, nil
}

// Values of PhotometricInterpretation.
const (
	whiteIsZero = 0
	blackIsZero = 1
	rgb         = 2
	palette     = 3
	cmyk        = 5
	yCbCr       = 6
)

// colours describes the samples in PDF syntax, or returns nothing if PDF has no match.
func (d ifd) colours() string {
	depth, samples := d.Number(tagBitsPerSample, 1), d.Number(tagSamplesPerPixel, 1)
	compression, space := d.Number(tagCompression, uncompressed), ""
	switch photometric := d.Number(tagPhotometric, whiteIsZero); {
	case !slices.Contains([]int64{1, 2, 4, 8}, depth):
		return ""
	case samples == 1 && photometric == whiteIsZero:
		space = "/DeviceGray/Decode[1 0]"
	case samples == 1 && photometric == blackIsZero:
		space = "/DeviceGray"
	case samples == 1 && photometric == palette:
		// All the reds come first, then the greens and the blues, of 16 bits each.
		planes, count := d.Numbers(tagColorMap), 1<<depth
		if len(planes) != 3*count {
			return ""
		}
		var table []byte
		for i := range count {
			table = append(table, byte(planes[i]>>8), byte(planes[count+i]>>8), byte(planes[2*count+i]>>8))
		}
		space = fmt.Sprintf("[/Indexed/DeviceRGB %d<%x>]", count-1, table)
	case samples == 3 && (photometric == rgb || photometric == yCbCr && (compression == newJPEG || compression == oldJPEG)):
		space = "/DeviceRGB"
	case samples == 4 && photometric == cmyk:
		space = "/DeviceCMYK"
	default:
		return ""
	}
	return fmt.Sprintf("/BitsPerComponent %d/ColorSpace%s", depth, space)
}

// filter describes a compression in PDF syntax (ISO 32000-1, 7.4).
func (d ifd) filter(compression int64, size image.Point) string {
	const twoDimensional = 1 // in T4Options
	fax := func(parameters string) string {
		return fmt.Sprintf("/Filter/CCITTFaxDecode/DecodeParms<</Columns %d/Rows %d/BlackIs1 true%s>>", size.X, size.Y, parameters)
	}
	predicted := func(name string) string {
		return fmt.Sprintf("/Filter/%s/DecodeParms<</Predictor %d/Columns %d/Colors %d/BitsPerComponent %d>>",
			name, d.Number(tagPredictor, 1), size.X, d.Number(tagSamplesPerPixel, 1), d.Number(tagBitsPerSample, 1))
	}
	switch compression {
	case huffmanRuns:
		return fax("/EncodedByteAlign true")
	case faxGroup3:
		return fax(fmt.Sprintf("/EndOfLine true/K %d", d.Number(tagT4Options, 0)&twoDimensional))
	case faxGroup4:
		return fax("/K -1")
	case lzw:
		return predicted("LZWDecode")
	case deflate, oldDeflate:
		return predicted("FlateDecode")
	case packBits:
		return "/Filter/RunLengthDecode"
	case oldJPEG, newJPEG:
		if compression == newJPEG && d.Number(tagPhotometric, yCbCr) != yCbCr {
			return "/Filter/DCTDecode/DecodeParms<</ColorTransform 0>>"
		}
		return "/Filter/DCTDecode"
	}
	return ""
}

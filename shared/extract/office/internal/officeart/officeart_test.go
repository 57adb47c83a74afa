package officeart_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/testkit/extracttest"
)

func record(instance, recordType uint16, body string) string {
	header := binary.LittleEndian.AppendUint16(nil, instance<<4)
	header = binary.LittleEndian.AppendUint16(header, recordType)
	header = binary.LittleEndian.AppendUint32(header, uint32(len(body)))
	return string(header) + body
}

// drawings reads a file that is nothing but records.
func drawings() extract.Format {
	return extract.Format{
		Name:  "drawings",
		Sniff: func(*extract.Input) (evidence.Type, bool) { return evidence.Type{}, true },
		Read: func(in *extract.Input, out extract.Output) error {
			art := officeart.Reader{Out: out, Delay: in.Stream()}
			if err := art.Walk(in.Stream(), 0, in.Size); err != nil {
				return err
			}
			return art.Damage()
		},
	}
}

func samples() extracttest.Samples {
	const fbse, fopt, blipEMF, blipPNG = 0xf007, 0xf00b, 0xf01a, 0xf01e
	zeros := func(count int) string { return strings.Repeat("\x00", count) }
	png := record(0, blipPNG, zeros(17)+"pixels")
	return extracttest.Samples{
		{Name: "a picture in its store entry", Data: record(0, fbse, zeros(36)+png), Children: "pixels"},
		{
			Name:      "a store entry that holds no picture",
			Data:      record(0, fbse, zeros(36)+record(0, fopt, "")),
			Exception: evidence.Corrupt,
		},
		{
			Name:     "a compressed metafile",
			Data:     record(0, blipEMF, zeros(16)+"\x01"+zeros(33)+"\x78\x9c\x4b\x04\x00\x00\x62\x00\x62"),
			Children: "a",
		},
		{Name: "WordArt", Data: record(1, fopt, "\xc0\x80\x04\x00\x00\x00O\x00K\x00"), Text: "OK\n"},
	}
}

func TestWalk(t *testing.T) { samples().Check(t, drawings()) }

func FuzzWalk(f *testing.F) { samples().Fuzz(f, drawings()) }

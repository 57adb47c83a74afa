// Package xls reads Excel's binary workbooks, from BIFF2 to the BIFF8 of Excel
// 97 to 2003 ([MS-XLS]), and the charts of Microsoft Graph.
package xls

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/ole"
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "xls", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/vnd.ms-excel", Kind: evidence.Spreadsheet}
	if !ole.Is(in.Head) {
		return typ, beginsWorkbook(in.Head)
	}
	file := ole.Readable(in)
	if file == nil {
		return typ, false
	}
	return typ, streamOf(file.Root).IsStream() || file.Lost() && beginsWorkbook(ole.Slice(file.Sectors(), 0, 8))
}

// beginsWorkbook knows a BOF record by its type, its size and its kind of substream.
func beginsWorkbook(head ole.Data) bool {
	rec := record{typ: head.U16(0), size: head.U16(2)}
	switch head.U16(6) {
	case 0x0005, 0x0010, 0x0020, 0x0040, 0x0100:
		return rec.isBOF() && rec.size >= 4 && rec.size <= 20
	}
	return false
}

// streamOf prefers the newer stream of a file that was saved for both Excel 97 and 95.
func streamOf(root *ole.Entry) *ole.Entry { return cmp.Or(root.Child("Workbook"), root.Child("Book")) }

func read(in *extract.Input, out extract.Output) error {
	w := &workbook{in: in, out: out, decoder: charmap.Windows1252.NewDecoder()}
	w.source = in.Stream()
	w.art.Out = out
	w.fonts = fonts{byIndex: map[int64]*symbolfont.Font{}, byStyle: map[int64]*symbolfont.Font{}}
	if !ole.Is(in.Head) {
		return cmp.Or(w.read(), w.fault, w.art.Damage())
	}
	file, err := ole.Open(in)
	if err != nil {
		return err
	}
	w.source = streamOf(file.Root).Open()
	if file.Lost() {
		w.source = file.Sectors()
	}
	ole.Summarise(file.Root, out.Meta())
	if err := w.read(); err != nil {
		return err
	}
	objects := 0
	for _, storage := range file.Root.Children() {
		// An embedding storage, [MS-XLS] 2.1.7.5.
		if strings.HasPrefix(storage.Name, "MBD") && len(storage.Children()) > 0 {
			objects++
			if err := ole.EmitObject(out, "object/"+storage.Name, fmt.Sprintf("object%d", objects), storage); err != nil {
				return err
			}
		}
	}
	return cmp.Or(ole.WriteProperties(out, file.Root), w.fault, file.Damage(), w.art.Damage())
}

package doc

import (
	"bytes"
	"fmt"
	"io"

	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/ole"
)

func (d *document) hasObject(id int64) bool { return d.pool.Child(fmt.Sprintf("_%d", id)) != nil }

// picture reports what a picture character points to, [MS-DOC] 2.9.190 and 2.9.192.
func (d *document) picture(props *properties) error {
	const atCbHeader, atMM, lastMetafileMode, mmShape, mmShapeFile = 4, 6, 8, 0x64, 0x66
	at := props.location
	if !props.special || props.ole2 || at < 0 || d.seen[at] || len(d.open) > 0 && d.open[len(d.open)-1].object {
		return nil
	}
	picf := ole.Slice(d.data, at, atMM+2)
	start := at + picf.U16(atCbHeader)
	end := at + picf.U32(0)
	if props.data {
		if len(d.open) > 0 && d.instructions == 1 && isChoice(d.instruction) {
			d.writeChoice(ole.Slice(d.data, start, min(end-start, 16<<10)), storyOf(props))
		}
		return nil
	}
	d.seen[at] = true
	switch mm := picf.U16(atMM); {
	case mm == mmShapeFile:
		return d.art.Walk(d.data, start+1+ole.Slice(d.data, start, 1).U8(0), end)
	case mm == mmShape:
		return d.art.Walk(d.data, start, end)
	case mm >= 1 && mm <= lastMetafileMode && start < end && end <= d.data.Size():
		return d.art.Picture(".wmf", ole.Embedded{Data: io.NewSectionReader(d.data, start, end-start)})
	}
	return nil
}

func isChoice(instruction []byte) bool {
	name := string(bytes.TrimSpace(instruction))
	return name == "FORMCHECKBOX" || name == "FORMDROPDOWN"
}

// writeChoice writes what a check box or a drop-down list shows. Neither has a field result: the
// answer is only in its FFData, [MS-DOC] 2.9.78. The choices that were not taken follow the paragraph.
func (d *document) writeChoice(ffData ole.Data, story textwriter.Story) {
	const atBits, atName, checkBox, undefined = 4, 10, 1, 25
	const textsBeforeList, sttbHeaderSize = 5, 6
	skipText := func(data ole.Data) ole.Data { return data.From(2 + 2*data.U16(0) + 2) }
	rest := skipText(ffData.From(atName))
	result := ffData.U16(atBits) >> 2 & 0x1f
	if result == undefined {
		result = rest.U16(0)
	}
	if ffData.U16(atBits)&3 == checkBox {
		d.flow.InStory(story, textwriter.CheckBox(result&1 != 0))
		return
	}
	rest = rest.From(2)
	for range textsBeforeList {
		rest = skipText(rest)
	}
	count := rest.U16(2)
	rest = rest.From(sttbHeaderSize)
	for i := int64(0); i < count && len(rest) > 0; i++ {
		entry := rest.Part(2, 2*rest.U16(0)).AppendWide(nil)
		if i == result {
			d.flow.InStory(story, entry)
		} else {
			d.flow.Note(entry)
		}
		rest = rest.From(2 + 2*rest.U16(0))
	}
}

// drawings reports the floating pictures and WordArt, [MS-DOC] 2.9.171.
func (d *document) drawings() error {
	const dgglblSize = 1
	at, length := d.fib.locate(dggInfo)
	for end := at + length; d.fib.version == word97 && at < end; {
		container, ok := officeart.RecordAt(d.table, at)
		if !ok || !container.Container {
			break
		}
		if err := d.art.Walk(d.table, container.Start, min(container.End, end)); err != nil {
			return err
		}
		at = container.End + dgglblSize
	}
	return nil
}

func (d *document) objects() error {
	for i, storage := range d.pool.Children() {
		if len(storage.Children()) == 0 {
			continue // A stream or an empty storage holds no object.
		}
		if err := ole.EmitObject(d.out, "object/"+storage.Name, fmt.Sprintf("object%d", i+1), storage); err != nil {
			return err
		}
	}
	return nil
}

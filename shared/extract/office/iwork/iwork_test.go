package iwork_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/iwork"
	"custody/shared/testkit/extracttest"
)

type parts = map[string]string

// These four write the fields of a protocol buffer.

func number(field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

func nested(field protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(fields...))
}

func text(field protowire.Number, value string) []byte { return nested(field, []byte(value)) }

func reference(field protowire.Number, id uint64) []byte { return nested(field, number(1, id)) }

func object(id, kind uint64, fields ...[]byte) []byte {
	body := slices.Concat(fields...)
	header := slices.Concat(number(1, id), nested(2, number(1, kind), number(3, uint64(len(body)))))
	return append(protowire.AppendBytes(nil, header), body...)
}

// archive uses small blocks, so that objects straddle them.
func archive(objects ...[]byte) string {
	var file []byte
	for chunk := range slices.Chunk(slices.Concat(objects...), 100) {
		block := snappy.Encode(nil, chunk)
		file = binary.LittleEndian.AppendUint32(file, uint32(len(block))<<8)
		file = append(file, block...)
	}
	return string(file)
}

const (
	documentType = 1
	sheetType    = 2
	showType     = 2
	nodeType     = 4
	slideType    = 5
	authorType   = 212
	storageType  = 2001
	listType     = 2023
	commentType  = 3056
	tableType    = 6001
	tileType     = 6002
	dataListType = 6005
	pagesType    = 10000
)

func storage(id uint64, content string) []byte { return object(id, storageType, text(3, content)) }

func letter() []byte {
	// The positions count UTF-16 units, of which the first paragraph has 9.
	listStyles := nested(7, nested(1, number(1, 0), reference(2, 20)), nested(1, number(1, 9), reference(2, 22)))
	levels := nested(6, nested(1, number(1, 0), number(2, 0)), nested(1, number(1, 14), number(2, 1)), nested(1, number(1, 19), number(2, 0)))
	return slices.Concat(
		object(1, pagesType, reference(4, 11)),
		storage(10, "In a box"),
		object(11, storageType, text(3, "Terms 😀\nRent\nLate\nRepairs"), listStyles, levels),
		object(20, listType, number(11, 0)),
		object(21, listType, number(11, 3), number(11, 3), number(15, 3), number(15, 13)),
		object(22, listType, nested(1, reference(3, 21))),
		object(30, commentType, text(1, "Too high"), reference(3, 31)),
		object(31, authorType, text(1, "Bo")))
}

const letterText = "Terms 😀\nI. Rent\n(a) Late\nII. Repairs\nIn a box\nBo\nToo high\n"

func pack(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func row(bufferField protowire.Number, cells ...[]byte) []byte {
	var buffer, offsets []byte
	for _, cell := range cells {
		offsets = append(offsets, pack(uint16(len(buffer)), uint16(0xffff))...)
		buffer = append(buffer, cell...)
	}
	return nested(5, nested(bufferField, buffer), nested(bufferField+1, offsets))
}

func workbook() []byte {
	const textCell, numberCell, dateCell = 3, 2, 5
	newCell := func(kind uint8, flags uint32, values ...any) []byte {
		return append(pack(uint8(5), kind, [6]byte{}, flags), pack(values...)...)
	}
	oldCell := func(kind uint8, flags uint32, values ...any) []byte {
		return append(pack(uint8(4), kind, uint16(0), flags, uint32(0)), pack(values...)...)
	}
	// This is -731062 times ten to the power of -2.
	decimal := pack(uint64(731062), [6]byte{}, uint16(0x8000|(6176-2)<<1))
	store := nested(4, nested(3, nested(1, reference(2, 12))), reference(4, 13), reference(11, 14), reference(16, 15))
	return slices.Concat(
		object(1, documentType, reference(1, 10)),
		object(10, sheetType, text(1, "March")),
		object(11, tableType, text(8, "Arrears"), store),
		object(12, tileType,
			row(6, newCell(textCell, 0x08, uint32(1)), newCell(numberCell, 0x01, decimal), newCell(dateCell, 0x04, 86400.0)),
			row(3, oldCell(textCell, 0x10, uint32(2)), oldCell(numberCell, 0x22, uint32(9), math.Pi), oldCell(numberCell, 0x24, uint32(4), 1.0))),
		object(13, dataListType, number(1, 1),
			nested(3, number(1, 1), text(3, "Owed")), nested(3, number(1, 2), text(3, "Paid")), nested(3, number(1, 3), text(3, "In no cell"))),
		// The last cell has the format of a pop-up menu, whose second item is chosen.
		object(14, dataListType, number(1, 2), nested(3, number(1, 4), nested(6, number(1, 266), number(39, 1)))),
		object(15, dataListType, number(1, 7), nested(3, number(1, 1), reference(4, 16))),
		object(16, 6206, nested(2), nested(2, nested(5, text(1, "Cheque")))))
}

func slideShow() []byte {
	return slices.Concat(
		object(1, documentType, reference(2, 10)),
		object(10, showType, nested(3, reference(2, 12), reference(2, 11))),
		object(11, nodeType, reference(2, 21), number(4, 1)),
		object(12, nodeType, reference(2, 22)),
		object(21, slideType, reference(5, 31)),
		object(22, slideType, reference(5, 32)),
		storage(31, "Skipped slide"),
		storage(32, "Opening slide"),
		storage(41, "A master's title"),
		storage(42, "A master's title"))
}

const oldWorkbook = `<ls:document xmlns:ls="http://developer.apple.com/namespaces/ls">
	<sf:metadata><sf:authors><sf:string sfa:string="Ada"/></sf:authors></sf:metadata>
	<ls:workspace ls:workspace-name="March"><sf:datasource>
		<sf:t sf:ct="0"><sf:ct sfa:s="Owed"/></sf:t><sf:f><sf:r><sf:rn sf:v="-97.400000000000006"/></sf:r></sf:f>
		<sf:d sf:ct="255" sf:cell-date="86400"/>
		<sf:pm><sf:menu-choices><sf:t sfa:ID="a"><sf:ct sfa:s="Cash"/></sf:t><sf:t sfa:ID="b"><sf:ct sfa:s="Cheque"/></sf:t></sf:menu-choices>
			<sf:proxied-cell-ref sfa:IDREF="b"/></sf:pm>
	</sf:datasource>
	<sf:p>Cha<sf:span>se</sf:span><sf:tab/>it<sf:ghost-text>Lorem ipsum</sf:ghost-text></sf:p></ls:workspace></ls:document>`

func read(t *testing.T, p parts) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, iwork.Format(), extracttest.Input(t, "file", ziptest.Build(t, p)))
}

func TestEachProgram(t *testing.T) {
	index := string(ziptest.Build(t, parts{"Index/Document.iwa": archive(letter())}))
	for _, c := range []struct {
		name     string
		parts    parts
		kind     evidence.Kind
		text     string
		children []string
		hidden   bool
	}{
		{
			name:  "Pages",
			parts: parts{"Index/Document.iwa": archive(letter()), "preview.jpg": "preview", "Data/site.png": "picture"},
			kind:  evidence.Document, text: letterText, children: []string{"Data/site.png"}, hidden: true,
		},
		{
			name:  "a folder that was zipped to be sent",
			parts: parts{"Lease.pages/Index.zip": index, "Lease.pages/Metadata/Properties.plist": "", "__MACOSX/._Lease.pages": "x"},
			kind:  evidence.Document, text: letterText, hidden: true,
		},
		{
			name:  "Numbers",
			parts: parts{"Index/Document.iwa": archive(workbook())},
			kind:  evidence.Spreadsheet, text: "March\nArrears\nOwed\t-7310.62\t2001-01-02\nPaid\t3.14159265358979\tCheque\nIn no cell\n",
		},
		{
			name:  "Keynote",
			parts: parts{"Index/Document.iwa": archive(slideShow()), "Index/Slide.iwa": "", "Data/st0-9.jpg": "preview"},
			kind:  evidence.Presentation, text: "Opening slide\nSkipped slide\nA master's title\n", hidden: true,
		},
		{
			name:  "Numbers '09",
			parts: parts{"index.xml": oldWorkbook, "QuickLook/Thumbnail.jpg": "preview"},
			kind:  evidence.Spreadsheet, text: "March\nOwed\t-97.4\n2001-01-02\tCheque\nChase\tit\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.parts)
			got.WantText(t, c.text)
			if got.Metadata.Kind != c.kind || got.Metadata.HiddenContent != c.hidden || !slices.Equal(got.ChildPaths(), c.children) {
				t.Errorf("got %+v with the children %q", got.Metadata, got.ChildPaths())
			}
		})
	}
}

func TestEncrypted(t *testing.T) {
	old := ziptest.Build(t, parts{"index.xml": "scrambled"})
	binary.LittleEndian.PutUint16(old[8:], 0x636c)
	for name, data := range map[string][]byte{
		"iWork '09":  old,
		"since 2013": ziptest.Build(t, parts{".iwpv2": "key", "Index/Document.iwa": "scrambled"}),
	} {
		t.Run(name, func(t *testing.T) {
			got := extracttest.Read(t, iwork.Format(), extracttest.Input(t, "budget.numbers", data))
			if got.Exception != evidence.Encrypted || !got.Metadata.PasswordProtected || got.Metadata.Kind != evidence.Spreadsheet {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestDamageKeepsTheRestAndThePreview(t *testing.T) {
	whole := archive(letter(), storage(40, strings.Repeat("gone", 100)))
	got := read(t, parts{"Index/Document.iwa": whole[:len(whole)-3], "preview.jpg": "preview"})
	if got.Exception != evidence.Corrupt || got.Text != letterText || len(got.Children) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyPreviewsAreLeftOut(t *testing.T) {
	for _, c := range []struct {
		name  string
		child bool
	}{
		{name: "preview-web.jpg"},
		{name: "Data/mt-0A1B2C3D-0000-4000-8000-00000000000F-12.jpg"},
		{name: "preview-of-contract.png", child: true},
		{name: "Data/st-louis-site-12.jpg", child: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, parts{"Index/Document.iwa": archive(letter()), c.name: "picture"})
			if slices.Contains(got.ChildPaths(), c.name) != c.child {
				t.Errorf("the children are %q", got.ChildPaths())
			}
		})
	}
}

func TestLostTileIsReported(t *testing.T) {
	data := slices.Concat(object(1, documentType), object(11, tableType, nested(4, nested(3, nested(1, reference(2, 12))))))
	if got := read(t, parts{"Index/Document.iwa": archive(data)}); got.Exception != evidence.Corrupt {
		t.Errorf("the exception is %q", got.Exception)
	}
}

func TestArchivesAreLeftToTheZipReader(t *testing.T) {
	for name, p := range map[string]parts{
		"another program's index":        {"index.xml": "<index/>"},
		"a document beside another file": {"Lease.pages/Index/Document.iwa": archive(letter()), "notes.txt": "a"},
	} {
		t.Run(name, func(t *testing.T) { extracttest.Declines(t, iwork.Format(), string(ziptest.Build(t, p))) })
	}
}

// FuzzObjects mutates the objects before they are compressed, which FuzzPart could seldom reach.
func FuzzObjects(f *testing.F) {
	f.Add(letter(), false)
	f.Add(workbook(), false)
	f.Add(slideShow(), true)
	f.Fuzz(func(t *testing.T, objects []byte, isKeynote bool) {
		p := parts{"Index/Document.iwa": archive(objects)}
		if isKeynote {
			p["Index/Slide.iwa"] = ""
		}
		read(t, p)
	})
}

func FuzzPart(f *testing.F) {
	index := parts{"Index/Document.iwa": archive(letter())}
	folder := parts{"Index.zip": string(ziptest.Build(f, index)), "Metadata/Properties.plist": ""}
	ziptest.FuzzParts(f, iwork.Format(), index, folder, parts{"index.xml": oldWorkbook})
}

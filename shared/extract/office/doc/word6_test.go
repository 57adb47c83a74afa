package doc_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
)

// A word6Run is a paragraph, or a run of characters, with its modifiers.
type word6Run struct {
	text                  string
	paragraph, characters []byte
}

// word6 lays out a Word 6 stream in pages of 512 bytes: the FIB, the text, one page of properties for each run's
// characters, one for each run's paragraph, the two bin tables, and then data. The bin tables list only their first pages.
func word6(data []byte, runs ...word6Run) []byte {
	const pageSize, textAt = 512, 512
	const atCcpText, atPlcfBteChpx, atPlcfBtePapx, atCpnBteChp, atCpnBtePap = 0x34, 0xb8, 0xc0, 0x18e, 0x190
	le := binary.LittleEndian
	var text string
	var characterPages, paragraphPages []byte
	page := func(start, end int, properties []byte) []byte {
		const propertiesAt = 32
		fkp := make([]byte, pageSize)
		le.PutUint32(fkp, uint32(textAt+start))
		le.PutUint32(fkp[4:], uint32(textAt+end))
		fkp[8] = propertiesAt / 2
		copy(fkp[propertiesAt:], properties)
		fkp[pageSize-1] = 1
		return fkp
	}
	for _, run := range runs {
		start := len(text)
		text += run.text
		chpx := append([]byte{byte(len(run.characters))}, run.characters...)
		papx := append([]byte{byte((len(run.paragraph) + 3) / 2), 0, 0}, run.paragraph...)
		characterPages = append(characterPages, page(start, len(text), chpx)...)
		paragraphPages = append(paragraphPages, page(start, len(text), papx)...)
	}
	stream := slices.Concat(old(0xa5dc, 101, 0, ""), []byte(text), make([]byte, pageSize-len(text)), characterPages, paragraphPages)
	le.PutUint32(stream[atCcpText:], uint32(len(text)))
	le.PutUint16(stream[atCpnBteChp:], uint16(len(runs)))
	le.PutUint16(stream[atCpnBtePap:], uint16(len(runs)))
	tables := make([]byte, pageSize)
	for i, at := range []int{atPlcfBteChpx, atPlcfBtePapx} {
		const tableSize = 10
		le.PutUint32(stream[at:], uint32(len(stream)+i*tableSize))
		le.PutUint32(stream[at+4:], tableSize)
		le.PutUint32(tables[i*tableSize:], textAt)
		le.PutUint32(tables[i*tableSize+4:], uint32(textAt+len(runs[0].text)))
		le.PutUint16(tables[i*tableSize+8:], uint16(2+i*len(runs)))
	}
	return slices.Concat(stream, tables, data)
}

// numbered returns sprmPNLvlAnm and sprmPAnld for a number in brackets.
func numbered(level, format byte) []byte {
	anld := make([]byte, 52)
	anld[0] = format
	anld[1] = 1  // One character comes before the number,
	anld[2] = 2  // and the second comes after it.
	anld[10] = 1 // The count starts at 1.
	copy(anld[20:], "()")
	return append([]byte{13, level, 12, byte(len(anld))}, anld...)
}

func word6List() []byte {
	const heading, simple, upperRoman, lowerLetter = 1, 10, 1, 4
	return word6(nil,
		word6Run{text: "Rent\r", paragraph: numbered(heading, upperRoman)},
		word6Run{text: "monthly\r", paragraph: numbered(simple, lowerLetter)},
		word6Run{text: "in advance\r", paragraph: numbered(simple, lowerLetter)},
		word6Run{text: "Repairs\r", paragraph: numbered(heading, upperRoman)},
		word6Run{text: "roof\r", paragraph: numbered(simple, lowerLetter)})
}

func TestWord6Numbers(t *testing.T) {
	read(t, wrap(word6List())).WantText(t, "(I) Rent\n(a) monthly\n(b) in advance\n(II) Repairs\n(a) roof\n")
}

func TestNumberingFields(t *testing.T) {
	stream := old(0xa5dc, 101, 0, "\x13AUTONUM\x15 Rent\r\x13AUTONUM\x15 Repairs \x13LISTNUM NumberDefault \\l 5\x15\r")
	read(t, wrap(stream)).WantText(t, "1. Rent\n2. Repairs (a)\n")
}

func TestFootnotesWhoseCountRestarts(t *testing.T) {
	const atCcpText, atCcpFtn, atPlcffndRef, atPlcfSed, atDop = 0x34, 0x38, 0x68, 0x88, 0x150
	const body, notes = "a\x02\x02\fb\x02\r", "\x02one\r\x02two\r\x02three\r"
	for _, c := range []struct {
		name, want string
		restart    uint16
		exception  evidence.Exception
	}{
		{name: "never", restart: 0, want: "1 one\n2 two\n3 three\n"},
		{name: "in each section", restart: 1, want: "1 one\n2 two\n1 three\n"},
		{name: "on each page", restart: 2, want: "1 one\ntwo\nthree\n", exception: evidence.Partial},
	} {
		t.Run(c.name, func(t *testing.T) {
			le := binary.LittleEndian
			stream := old(0xa5dc, 101, 0, body+notes)
			le.PutUint32(stream[atCcpText:], uint32(len(body)))
			le.PutUint32(stream[atCcpFtn:], uint32(len(notes)))
			addTable := func(at int, positions []uint32, rest []uint16) {
				start := len(stream)
				stream, _ = binary.Append(stream, le, positions)
				stream, _ = binary.Append(stream, le, rest)
				le.PutUint32(stream[at:], uint32(start))
				le.PutUint32(stream[at+4:], uint32(len(stream)-start))
			}
			addTable(atPlcffndRef, []uint32{1, 2, 5, 7}, []uint16{1, 2, 3})
			addTable(atPlcfSed, []uint32{0, 4, 7}, make([]uint16, 12))
			addTable(atDop, nil, []uint16{0, c.restart})
			if got := read(t, wrap(stream)); !strings.HasSuffix(got.Text, c.want) || got.Exception != c.exception {
				t.Errorf("got %q and %q", got.Text, got.Exception)
			}
		})
	}
}

func TestWord6WithTwoBytesACharacter(t *testing.T) {
	const fExtChar, atCcpText = 0x1000, 0x34
	stream := old(0xa5dc, 104, fExtChar, "\xc6\x00\xf3\x00\xea\x00 \x00\x16\x21\r\x00")
	binary.LittleEndian.PutUint32(stream[atCcpText:], 6)
	read(t, wrap(stream)).WantText(t, "Жук №\n")
}

func TestCodePageIsRecorded(t *testing.T) {
	got := read(t, wrap(old(0xa5dc, 101, 0, "\xc6\xf3\xea\r"))).Metadata
	if got.Charset != "windows-1251" || got.CharsetGuessed {
		t.Errorf("the character set is %q, guessed: %v", got.Charset, got.CharsetGuessed)
	}
}

// The text is read 16 KiB at a time, and a character of two bytes or two units must not be cut there.
func TestLongRunSplitsNoCharacter(t *testing.T) {
	const atLid, japanese = 6, 0x411
	shiftJIS := old(0xa5dc, 101, 0, "a"+strings.Repeat("\x93\x8c\x93\x8c\r", 4000))
	binary.LittleEndian.PutUint16(shiftJIS[atLid:], japanese)

	const atCcpText97, pairs = 0x4c, 9000
	unicode := slices.Concat(old(0xa5ec, 193, 0, ""), []byte("a\x00"+strings.Repeat("\x3d\xd8\x00\xde", pairs)))
	binary.LittleEndian.PutUint32(unicode[atCcpText97:], 1+2*pairs)

	read(t, wrap(shiftJIS)).WantText(t, "a"+strings.Repeat("東東\n", 4000))
	read(t, wrap(unicode)).WantText(t, "a"+strings.Repeat("😀", pairs)+"\n")
}

func TestPreviewOfAnObjectIsNoSecondChild(t *testing.T) {
	const sprmCPicLocation, sprmCFOle2, sprmCFSpec = 68, 75, 117
	// The data follows the FIB, the text, a page for each of the four runs twice over, and the bin tables.
	const pictureAt = 11 * 512
	picture := append([]byte{12, 0, 0, 0, 8, 0, 8, 0}, "wmf!"...)
	stream := word6(picture,
		word6Run{text: "\x13EMBED Acrobat"},
		word6Run{text: "\x14", characters: []byte{sprmCFOle2, 1, sprmCPicLocation, 4, 7, 0, 0, 0}},
		word6Run{text: "\x01", characters: binary.LittleEndian.AppendUint32([]byte{sprmCFSpec, 1, sprmCPicLocation, 4}, pictureAt)},
		word6Run{text: "\x15\r"})
	for _, c := range []struct{ name, storage, want string }{
		{name: "the object is there", storage: "ObjectPool/_7/CONTENTS", want: "%PDF-1.4"},
		{name: "the object is lost", storage: "Other/CONTENTS", want: "wmf!"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, ole.Build(map[string][]byte{"WordDocument": stream, c.storage: []byte("%PDF-1.4")}))
			if len(got.Children) != 1 || string(got.Children[0].Data) != c.want {
				t.Errorf("the children are %+v", got.Children)
			}
		})
	}
}

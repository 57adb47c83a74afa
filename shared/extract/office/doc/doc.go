// Package doc reads the binary documents of Word 97 to 2003 ([MS-DOC]), Word 6
// and 95, and Word for Windows 1 and 2.
package doc

import (
	"cmp"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/legacycrypt"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/internal/pagecount"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "doc", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/msword", Kind: evidence.Document}
	if !ole.Is(in.Head) {
		return typ, versionOf(in.Head) == word2
	}
	file := ole.Readable(in)
	if file == nil {
		return typ, false
	}
	return typ, file.Root.Child("WordDocument").IsStream() || file.Lost() && ole.Slice(file.Sectors(), 1, 1).U8(0) == 0xa5
}

type document struct {
	out  extract.Output
	flow *textwriter.Writer
	art  officeart.Reader

	fib               fib
	text, table, data *io.SectionReader
	pool              *ole.Entry

	pieces                 []piece
	prcs                   []ole.Data
	characters, paragraphs binTable
	encoding               encoding.Encoding
	// encodingAssumed is set if the document does not say what encoding is.
	encodingAssumed bool
	fonts           []font
	styles          []style
	resolvedStyles  map[int64]properties
	lists           []*numbering.List
	oldLists        oldLists

	// These belong to the story that is being read.
	counters     numbering.Counters
	notes        notes
	paragraphEnd int64
	extent       pagecount.Body

	fields
	raw, decoded ole.Data
	lastCellMark int64
	// budget is how many more bytes of text the stream can honestly hold.
	budget int64
	seen   map[int64]bool
	damage error
	// omitted says why an automatic number was left out.
	omitted error
}

func read(in *extract.Input, out extract.Output) error {
	d := &document{out: out, text: in.Stream(), seen: map[int64]bool{}, resolvedStyles: map[int64]properties{}}
	var root *ole.Entry
	var damage error
	if ole.Is(in.Head) {
		file, err := ole.Open(in)
		if err != nil {
			return err
		}
		root = file.Root
		damage = file.Damage()
		d.text = root.Child("WordDocument").Open()
		if file.Lost() {
			d.text = file.Sectors()
		}
		ole.Summarise(root, out.Meta())
	}
	if err := d.openStreams(root, in); err != nil {
		return err
	}
	return cmp.Or(d.read(ole.PageCount(root)), ole.WriteProperties(out, root), damage, d.damage, d.art.Damage(), d.omitted)
}

func (d *document) openStreams(root *ole.Entry, in *extract.Input) error {
	d.fib = readFIB(d.text)
	d.pool = root.Child("ObjectPool")
	d.table = d.text
	d.data = d.text
	switch d.fib.version {
	case unknown:
		return evidence.Corrupt.Faultf("The Word document's header is damaged or missing.")
	case word97:
		name := "0Table"
		if d.fib.has(fWhichTblStm) {
			name = "1Table"
		}
		d.table = root.Child(name).Open()
		d.data = root.Child("Data").Open()
		d.encoding = charmap.Windows1252
	default:
		d.encoding = cmp.Or(charset.CodePage(d.fib.codePage()), charset.CodePage(narrowPage(ole.CodePage(root))))
		d.encodingAssumed = d.fib.codePage() == 0 && ole.CodePage(root) != narrowPage(ole.CodePage(root))
	}
	if d.fib.has(fEncrypted) {
		if err := d.decrypt(in); err != nil {
			return err
		}
	}
	d.text = ole.Buffered(d.text)
	d.table = ole.Buffered(d.table)
	d.data = ole.Buffered(d.data)
	d.flow = textwriter.New(d.out)
	d.art = officeart.Reader{Out: d.out, Delay: d.text}
	d.budget = 4*d.text.Size() + 1<<20
	return nil
}

// narrowPage returns page if a document from before Unicode could be in it.
func narrowPage(page int) int {
	if page >= 874 && page <= 950 || page >= 1250 && page <= 1258 {
		if charset.CodePage(page) != nil {
			return page
		}
	}
	return 1252
}

// decrypt is [MS-DOC] 2.2.6.2 and 2.2.6.3.
func (d *document) decrypt(in *extract.Input) error {
	const blockSize = 512
	d.out.Meta().PasswordProtected = true
	if d.fib.version != word97 || d.fib.has(fObfuscated) {
		return evidence.Encrypted.Faultf("It is protected by Word's XOR scheme, for which passwords are not tried.")
	}
	headerSize := d.fib.U32(atLKey)
	key := legacycrypt.OpenRC4(ole.Slice(d.table, 0, min(headerSize, 4<<10)), in.Passwords())
	if key == nil {
		return legacycrypt.Locked()
	}
	blocks := key.Blocks(blockSize)
	d.text = blocks.Reader(d.text, fibBaseSize)
	d.table = blocks.Reader(d.table, 0)
	d.data = blocks.Reader(d.data, 0)
	d.fib = readFIB(d.text)
	return nil
}

func (d *document) damaged(sentence string) {
	d.damage = cmp.Or(d.damage, evidence.Corrupt.Faultf("%s", sentence))
}

func (d *document) readTable(index int64) ole.Data {
	const maxTable = 32 << 20
	fc, lcb := d.fib.locate(index)
	return ole.Slice(d.table, fc, min(lcb, maxTable))
}

func (d *document) readFormatting() {
	const bxPapSize, oldBxPapSize, atCpnBteChp, atCpnBtePap = 13, 7, 0x18e, 0x190
	d.readPieces()
	switch d.fib.version {
	case word97:
		d.characters = binTable{plc: newPLC(d.readTable(plcfBteChpx), 4), offsetSize: 1}
		d.paragraphs = binTable{plc: newPLC(d.readTable(plcfBtePapx), 4), offsetSize: bxPapSize}
		d.readLists()
	case word6:
		d.characters = d.readOldBinTable(plcfBteChpx, atCpnBteChp, 1)
		d.paragraphs = d.readOldBinTable(plcfBtePapx, atCpnBtePap, oldBxPapSize)
	default:
		return
	}
	d.readFonts()
	d.readStyles()
}

func (d *document) read(storedPages int64) error {
	d.readFormatting()
	cp := int64(0)
	for story := range int64(storyCount) {
		start := cp
		cp += d.fib.storyLength(story)
		if cp == start || story == macros {
			continue
		}
		d.notes = d.notesOf(story)
		if err := d.story(start, cp); err != nil {
			return err
		}
		if story == mainStory {
			d.extent.Bytes = d.flow.Written()
			d.out.Meta().Pages = pagecount.OfWord(storedPages, d.extent)
		}
		if story == comments {
			d.out.Meta().HiddenContent = true
			d.commentAuthors()
		}
	}
	d.revisers()
	if err := d.drawings(); err != nil {
		return err
	}
	return d.objects()
}

// commentAuthors writes the names in GrpXstAtnOwners.
func (d *document) commentAuthors() {
	if d.fib.version != word97 {
		return
	}
	for names := d.readTable(grpXstAtnOwners); names.U16(0) > 0; names = names.From(2 + 2*names.U16(0)) {
		_, _ = d.out.WriteString(names.Part(2, 2*names.U16(0)).WideString() + "\n")
	}
}

// revisers writes the authors of tracked changes in SttbfRMark, [MS-DOC] 2.9.290.
// The first is always "Unknown".
func (d *document) revisers() {
	const atCount, atStrings = 2, 6
	if d.fib.version != word97 || !d.out.Meta().HiddenContent {
		return
	}
	table := d.readTable(sttbfRMark)
	names := table.From(atStrings)
	for i := range table.U16(atCount) {
		if name := names.Part(2, 2*names.U16(0)).WideString(); i > 0 && name != "" {
			_, _ = d.out.WriteString(textwriter.RevisedBy + ": " + name + "\n")
		}
		names = names.From(2 + 2*names.U16(0))
	}
}

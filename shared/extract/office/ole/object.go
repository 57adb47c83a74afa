package ole

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/charset"
)

// An Embedded is the real file inside an embedded object.
type Embedded struct {
	// Name is the file's own name without folders, or empty if it was not kept.
	Name string
	Data *io.SectionReader
	// Damage is a Fault if Data is not all of the file.
	Damage error
}

// Load holds in memory the file that write gives, which is said to have size
// bytes. Its Damage is write's error, or a Fault if the file passes limit.
func Load(size, limit int64, write func(io.Writer) error) Embedded {
	// A forged size must not cost more than this.
	const maxReserved = 4 << 20
	held := bounded{limit: limit}
	held.data.Grow(int(min(max(size, 0), maxReserved)))
	err := write(&held)
	return Embedded{Data: InMemory(held.data.Bytes()), Damage: err}
}

type bounded struct {
	data  bytes.Buffer
	limit int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) > b.limit {
		return 0, evidence.Corrupt.Faultf("The embedded object is larger than it declares.")
	}
	return b.data.Write(p)
}

// Copy writes the file to w and returns its Damage. It suits Output.Child.
func (e Embedded) Copy(w io.Writer) error {
	_, err := bufpool.Copy(w, io.NewSectionReader(e.Data, 0, e.Data.Size()))
	return cmp.Or(err, e.Damage)
}

// Emit reports the file as a child. The stem names one that has no name.
func (e Embedded) Emit(out extract.Output, locator, stem string) error {
	name := cmp.Or(e.Name, stem+extensionOf(Slice(e.Data, 0, 8)))
	return out.Child(extract.Child{Locator: locator, Path: name, Size: e.Data.Size()}, e.Copy)
}

// Unwrap returns the file that a storage merely wraps, if it does: a packaged
// file (Ole10Native), an Office Open XML or OpenDocument file (Package), or a
// PDF or picture (CONTENTS).
func Unwrap(storage *Entry) (Embedded, bool) {
	if native := storage.Child("\x01Ole10Native"); native.IsStream() {
		const nativeDataSize = 4 // [MS-OLEDS] 2.3.6
		data := native.Open()
		file := UnwrapNative(io.NewSectionReader(data, nativeDataSize, max(data.Size()-nativeDataSize, 0)))
		file.Damage = cmp.Or(file.Damage, native.Damage())
		return file, true
	}
	for _, name := range [...]string{"Package", "package_stream", "EmbeddedOdf", "CONTENTS"} {
		// Works and Publisher keep formats of their own under the name CONTENTS.
		if e := storage.Child(name); extensionOf(e.Bytes(8)) != "" {
			return Embedded{Data: e.Open(), Damage: e.Damage()}, true
		}
	}
	return Embedded{}, false
}

// UnwrapNative returns the file in the native data of an OLE 1.0 object: the
// one that the Windows packager wrapped, or else the data itself.
//
// The packager writes a signature, a label, an icon's path and index, a kind,
// and then the path and the content, each after its length. Newer versions add
// the path, label and icon path again in UTF-16.
func UnwrapNative(data *io.SectionReader) Embedded {
	const signature, embeddedKind = "\x02\x00", 3
	head := Slice(data, 0, 4<<10)
	after, ok := bytes.CutPrefix(head, []byte(signature))
	label, after, _ := bytes.Cut(after, []byte{0})
	source, after, _ := bytes.Cut(after, []byte{0})
	rest := Data(after)
	pathLength := rest.U32(4)
	if !ok || rest.U32(0)>>16 != embeddedKind || 8+pathLength+4 > int64(len(rest)) {
		return Embedded{Data: data}
	}
	path, _, _ := bytes.Cut(rest[8:8+pathLength], []byte{0})
	size := rest.U32(8 + pathLength)
	start := int64(len(head)-len(rest)) + 8 + pathLength + 4

	file := Embedded{Data: io.NewSectionReader(data, start, min(size, data.Size()-start))}
	if file.Data.Size() < size {
		file.Damage = evidence.Corrupt.Faultf("The embedded file is cut short.")
	}
	wide := Slice(data, start+size, 4<<10)
	wideLabel := wide.From(4 + 2*wide.U32(0))
	wideLabel = wideLabel.Part(4, 2*wideLabel.U32(0))
	narrow := func(text []byte) string { return charset.Decode(text, charset.CodePage(1252)) }
	// The label is the file's name unless its user changed it.
	for _, name := range [...]string{wideLabel.WideString(), narrow(label), narrow(path), narrow(source)} {
		name = name[strings.LastIndexAny(name, `\/`)+1:]
		if strings.Contains(name, ".") {
			file.Name = name
			break
		}
		file.Name = cmp.Or(file.Name, name)
	}
	return file
}

func extensionOf(head []byte) string {
	for _, known := range [...]struct{ magic, extension string }{
		{"%PDF", ".pdf"}, {"PK\x03\x04", ".zip"}, {`{\rtf`, ".rtf"}, {signature, ".ole"}, {"BM", ".bmp"}, {"RIFF", ".wav"},
		{"\x89PNG", ".png"}, {"\xff\xd8\xff", ".jpg"}, {"GIF8", ".gif"}, {"II*\x00", ".tif"}, {"MM\x00*", ".tif"},
	} {
		if bytes.HasPrefix(head, []byte(known.magic)) {
			return known.extension
		}
	}
	return ""
}

// EmitObject reports the embedded object in a storage as a child: the file that
// it wraps, or else the storage as a compound file of its own. The stem names
// an object that has no name. The error is Output.Child's.
func EmitObject(out extract.Output, locator, stem string, storage *Entry) error {
	if file, ok := Unwrap(storage); ok {
		return file.Emit(out, locator, stem)
	}
	child := extract.Child{Locator: locator, Path: stem + classify(storage).extension, Rendition: true}
	return out.Child(child, func(w io.Writer) error { return Write(w, storage) })
}

// EmitFile is EmitObject for an object that is stored as a whole file. Unless
// that is a mere wrapper, the child has its very bytes.
func EmitFile(out extract.Output, locator, stem string, file Embedded) error {
	if compound, err := New(file.Data, file.Data.Size()); err == nil {
		if inner, ok := Unwrap(compound.Root); ok {
			return inner.Emit(out, locator, stem)
		}
		file.Name = cmp.Or(file.Name, stem+classify(compound.Root).extension)
	}
	return file.Emit(out, locator, stem)
}

package ppt

import (
	"fmt"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/ole"
)

func (r record) file(skip int64) ole.Embedded {
	file := ole.Embedded{Data: io.NewSectionReader(r.in, r.Start+skip, max(min(r.End, r.in.Size())-r.Start-skip, 0))}
	if r.End > r.in.Size() {
		file.Damage = evidence.Corrupt.Faultf("The embedded file is cut short.")
	}
	return file
}

func (p *presentation) nextChild(kind string) (locator, stem string) {
	p.children++
	return fmt.Sprintf("%s/%d", kind, p.children), fmt.Sprintf("%s%d", kind, p.children)
}

// embedded reports an ExOleObjStg, [MS-PPT] 2.10.34.
func (p *presentation) embedded(rec record) error {
	const decompressedSizeSize = 4
	locator, stem := p.nextChild("object")
	if rec.Instance == 0 {
		return ole.EmitFile(p.out, locator, stem, rec.file(0))
	}
	size := rec.body(decompressedSizeSize).U32(0)
	compressed := rec.file(decompressedSizeSize).Data
	inflate := func(w io.Writer) error { return officeart.Inflate(w, compressed, size) }
	if size > maxInMemory {
		// It is unwrapped when it is read as an item of its own.
		return p.out.Child(extract.Child{Locator: locator, Path: stem + ".ole", Size: size}, inflate)
	}
	return ole.EmitFile(p.out, locator, stem, ole.Load(size, maxInMemory, inflate))
}

func (p *presentation) sound(rec record) error {
	locator, stem := p.nextChild("sound")
	return rec.file(0).Emit(p.out, locator, stem)
}

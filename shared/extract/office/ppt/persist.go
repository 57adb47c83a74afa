package ppt

import (
	"io"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/legacycrypt"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/ole"
)

// The layout of UserEditAtom, [MS-PPT] 2.3.3.
const (
	atOffsetLastEdit         = 8
	atOffsetPersistDirectory = 12
	atDocPersistIDRef        = 16
	atEncryptSession         = 28
	userEditSize             = 32
)

// maxInMemory bounds what must be deciphered or inflated whole.
const maxInMemory = 64 << 20

// A record is a header with the stream that holds its body.
type record struct {
	officeart.Record
	in *io.SectionReader
}

func (r record) body(limit int64) ole.Data { return r.Body(r.in, limit) }

func (p *presentation) recordAt(offset int64) record {
	rec, _ := officeart.RecordAt(p.stream, offset)
	return record{rec, p.stream}
}

// readDirectory follows the edits from the last to the first, [MS-PPT] 2.1.2,
// so that what a later save replaced stays out. It returns the last edit.
func (p *presentation) readDirectory(offset int64) ole.Data {
	if p.recordAt(offset).Type != rtUserEditAtom {
		offset = p.lastEdit()
	}
	last := p.recordAt(offset).body(userEditSize)
	for seen := map[int64]bool{}; !seen[offset]; {
		seen[offset] = true
		rec := p.recordAt(offset)
		edit := rec.body(userEditSize)
		directory := p.recordAt(edit.U32(atOffsetPersistDirectory))
		if rec.Type != rtUserEditAtom || directory.Type != rtPersistDirectoryAtom || p.budget < 0 {
			p.damaged("Its directory of slides is damaged.")
			break
		}
		p.addEntries(directory.body(8 << 20))
		offset = edit.U32(atOffsetLastEdit)
		if offset == 0 {
			break
		}
	}
	if len(p.offsets) == 0 {
		return nil
	}
	return last
}

// lastEdit searches for what the Current User stream should have pointed to.
func (p *presentation) lastEdit() (found int64) {
	for offset := int64(0); offset < p.stream.Size(); {
		rec := p.recordAt(offset)
		if rec.Type == rtUserEditAtom {
			found = offset
		}
		offset = rec.End
	}
	return found
}

// addEntries reads each PersistDirectoryEntry, [MS-PPT] 2.3.5.
func (p *presentation) addEntries(data ole.Data) {
	p.budget -= data.Len() / 4
	for len(data) > 0 {
		id := data.U32(0) & (1<<20 - 1)
		count := data.U32(0) >> 20
		for i := range min(count, data.Len()/4-1) {
			if _, newer := p.offsets[id+i]; !newer {
				p.offsets[id+i] = data.U32(4 + 4*i)
			}
		}
		data = data.From(4 + 4*count)
	}
}

// take returns a persist object, deciphered, and only once.
func (p *presentation) take(id int64) (record, bool) {
	offset, ok := p.offsets[id]
	if !ok {
		return record{}, false
	}
	delete(p.offsets, id)
	if p.key == nil {
		rec := p.recordAt(offset)
		return rec, rec.Start <= p.stream.Size()
	}
	header := ole.Slice(p.stream, offset, officeart.HeaderSize)
	p.key.Decrypt(id, header)
	size := officeart.HeaderSize + header.U32(4)
	if size > maxInMemory || p.budget < 0 {
		p.fault = tooLarge()
		return record{}, false
	}
	data := ole.Slice(p.stream, offset, size)
	p.budget -= data.Len() / 2
	p.key.Decrypt(id, data)
	in := ole.InMemory(data)
	rec, ok := officeart.RecordAt(in, 0)
	return record{rec, in}, ok
}

func tooLarge() error {
	return evidence.Limit.Faultf("An encrypted part of it is larger than the limit of 64 MiB.")
}

// unlock finds the key from the CryptSession10Container, [MS-PPT] 2.3.7.
func (p *presentation) unlock(session int64, passwords []string) error {
	if header, ok := p.take(session); ok {
		p.key = legacycrypt.OpenRC4(header.body(4<<10), passwords)
	}
	if p.key == nil {
		return legacycrypt.Locked()
	}
	if p.art.Delay.Size() > maxInMemory {
		p.art.Delay = nil
		p.fault = tooLarge()
		return nil
	}
	pictures := ole.Slice(p.art.Delay, 0, maxInMemory)
	p.art.Delay = ole.InMemory(pictures)
	// Each field of a picture is enciphered on its own.
	for offset := int64(0); offset < pictures.Len(); {
		p.key.Decrypt(0, pictures.Part(offset, officeart.HeaderSize))
		blip, _ := officeart.RecordAt(p.art.Delay, offset)
		body := pictures.Part(blip.Start, blip.End-blip.Start)
		for _, size := range blip.BlipFields() {
			p.key.Decrypt(0, body.Part(0, size))
			body = body.From(size)
		}
		p.key.Decrypt(0, body)
		offset = blip.End
	}
	return nil
}

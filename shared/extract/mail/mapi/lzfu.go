package mapi

import (
	"errors"
	"hash/crc32"
)

// rtfPrelude is what the dictionary starts with, [MS-OXRTFCP] 2.1.2.1.
const rtfPrelude = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor ` +
	`MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" +
	`\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// decompressRTF reads compressed RTF, [MS-OXRTFCP] 2.1.3. With an error it
// still returns what it could read.
func decompressRTF(data []byte, reading *Reading) ([]byte, error) {
	const headerSize, compSizeCovers = 16, 12
	if len(data) < headerSize {
		return nil, errors.New("its compressed RTF ends inside the header")
	}
	compSize := int64(u32(data))
	rawSize := int64(u32(data[4:]))
	compType := string(data[8:12])
	crc := u32(data[12:])
	contents := data[headerSize:]
	switch compType {
	case "MELA":
		// Writers disagree on whether these sizes count the header.
		if int64(len(contents)) < rawSize-headerSize {
			return contents, errors.New("its RTF is cut short")
		}
		return contents, nil
	case "LZFu":
	default:
		return nil, errors.New("its RTF is compressed in an unknown way")
	}
	if size := compSize - compSizeCovers; size >= 0 && size < int64(len(contents)) {
		contents = contents[:size]
	}
	// No run expands by more than this, so the declared size cannot ask for more.
	const maxRatio = 9
	size := int(min(rawSize, maxRatio*int64(len(contents))))
	rtf, whole := expandLZFu(contents, min(size, reading.room), reading.room)
	if err := reading.Take(len(rtf)); err != nil {
		return rtf, err
	}
	switch {
	case !whole && int64(len(rtf)) < rawSize:
		return rtf, errors.New("its compressed RTF is cut short")
	case ^crc32.Update(^uint32(0), crc32.IEEETable, contents) != crc:
		return rtf, errors.New("its compressed RTF fails its checksum")
	}
	return rtf, nil
}

// expandLZFu stops soon after limit bytes, and reports whether it met the end mark.
// The output doubles as the dictionary, of which it holds one turn in front.
func expandLZFu(contents []byte, expected, limit int) (rtf []byte, whole bool) {
	const window = 4096
	const start = window + len(rtfPrelude)
	out := append(make([]byte, window, start+expected), rtfPrelude...)
	for len(contents) > 0 && len(out)-start <= limit {
		control := contents[0]
		contents = contents[1:]
		for bit := 0; bit < 8 && len(contents) > 0; bit++ {
			if control>>bit&1 == 0 {
				out = append(out, contents[0])
				contents = contents[1:]
				continue
			}
			if len(contents) < 2 {
				return out[start:], false
			}
			offset := int(contents[0])<<4 | int(contents[1]>>4)
			length := int(contents[1]&0xF) + 2
			contents = contents[2:]
			back := (len(out) - offset) % window
			if back == 0 {
				return out[start:], true
			}
			from := len(out) - back
			if back >= length {
				out = append(out, out[from:from+length]...)
			} else {
				for i := range length {
					out = append(out, out[from+i])
				}
			}
		}
	}
	return out[start:], false
}

package mapitest

import (
	"fmt"
	"slices"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/office/ole"
)

// MSG returns m as an MSG file.
func MSG(m *mapi.Message) []byte { return ole.Build(MSGStreams(m)) }

// MSGStreams returns the streams of m's MSG file, for a test to damage and give to ole.Build.
func MSGStreams(m *mapi.Message) map[string][]byte {
	s := streams{}
	s.message("", 32, m)
	s.properties("__nameid_version1.0/", nil, NameStreams(m.Names))
	return s
}

type streams map[string][]byte

func (s streams) message(storage string, headerSize int, m *mapi.Message) {
	header := add32(add32(make([]byte, 16, 32), len(m.Recipients)), len(m.Attachments))
	s.properties(storage, header[:headerSize], m.Properties)
	for i, row := range m.Recipients {
		s.properties(fmt.Sprintf("%s__recip_version1.0_#%08X/", storage, i), make([]byte, 8), row)
	}
	for i, a := range m.Attachments {
		inner := fmt.Sprintf("%s__attach_version1.0_#%08X/", storage, i)
		s.properties(inner, make([]byte, 8), a.Properties)
		if a.Message != nil {
			s.message(inner+"__substg1.0_3701000D/", 24, opened(a))
		} else if a.Data != nil {
			s[inner+"__substg1.0_37010102"] = content(a.Data)
		}
	}
}

func (s streams) properties(storage string, entries []byte, all mapi.Properties) {
	for _, p := range all {
		value := p.Data
		name := fmt.Sprintf("%s__substg1.0_%04X%04X", storage, uint16(p.ID), uint16(p.Type))
		if p.Type&mapi.Multiple != 0 {
			for i, one := range values(p.Data) {
				s[name], s[fmt.Sprintf("%s-%08X", name, i)] = add32(s[name], len(one)), one
			}
			value = add32(nil, len(s[name]))
		} else if p.Type.Size() == 0 {
			s[name] = p.Data
			value = add32(nil, len(p.Data))
		}
		entries = add32(add16(add16(entries, int(p.Type)), int(p.ID)), 0)
		entries = append(entries, slices.Concat(value, make([]byte, 8))[:8]...)
	}
	s[storage+"__properties_version1.0"] = entries
}

// TNEFHeader opens a TNEF file.
const TNEFHeader = "\x78\x9F\x3E\x22\x01\x00"

// Attribute returns a TNEF attribute of the message (level 1) or of an attachment (2).
func Attribute(level byte, id int, data []byte) []byte {
	sum := 0
	for _, b := range data {
		sum += int(b)
	}
	return add16(append(add32(add32([]byte{level}, id), len(data)), data...), sum)
}

// TNEF returns m as a TNEF file.
func TNEF(m *mapi.Message) []byte {
	const attAttachRendData, attMsgProps, attRecipTable, attAttachment, attAttachData = 0x69002, 0x69003, 0x69004, 0x69005, 0x6800F
	const iidIMessage = "\x07\x03\x02\x00\x00\x00\x00\x00\xC0\x00\x00\x00\x00\x00\x00\x46"
	rows := add32(nil, len(m.Recipients))
	for _, row := range m.Recipients {
		rows = append(rows, propertyList(row, nil)...)
	}
	file := slices.Concat([]byte(TNEFHeader), Attribute(1, attRecipTable, rows),
		Attribute(1, attMsgProps, propertyList(m.Properties, m.Names)))
	for _, a := range m.Attachments {
		file = append(file, Attribute(2, attAttachRendData, make([]byte, 14))...)
		all := slices.Clone(a.Properties)
		if a.Message != nil {
			all = append(all, mapi.Property{ID: mapi.AttachData, Type: mapi.Object, Data: append([]byte(iidIMessage), TNEF(opened(a))...)})
		} else if a.Data != nil {
			file = append(file, Attribute(2, attAttachData, content(a.Data))...)
		}
		file = append(file, Attribute(2, attAttachment, propertyList(all, nil))...)
	}
	return file
}

func propertyList(all mapi.Properties, names mapi.Names) []byte {
	padded := func(b, value []byte) []byte { return append(append(b, value...), make([]byte, -len(value)&3)...) }
	sized := func(b, value []byte) []byte { return padded(add32(b, len(value)), value) }
	b := add32(nil, len(all))
	for _, p := range all {
		b = add16(add16(b, int(p.Type)), int(p.ID))
		for name, id := range names {
			if id == p.ID && name.Text == "" {
				b = add32(add32(append(b, name.Set...), 0), int(name.LID))
			} else if id == p.ID {
				b = sized(add32(append(b, name.Set...), 1), wide(name.Text+"\x00"))
			}
		}
		list := [][]byte{p.Data}
		if p.Type.Size() > 0 {
			b = padded(b, p.Data)
			continue
		} else if p.Type&mapi.Multiple != 0 {
			list = values(p.Data)
		}
		b = add32(b, len(list))
		for _, value := range list {
			b = sized(b, value)
		}
	}
	return b
}

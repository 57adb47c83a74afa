// Package mapitest builds messages for tests, and writes them as MSG and TNEF files.
package mapitest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"time"
	"unicode/utf16"

	"custody/shared/extract/mail/mapi"
)

func add16(b []byte, n int) []byte { return binary.LittleEndian.AppendUint16(b, uint16(n)) }
func add32(b []byte, n int) []byte { return binary.LittleEndian.AppendUint32(b, uint32(n)) }

func wide(s string) []byte {
	b := make([]byte, 0, 2*len(s))
	for _, unit := range utf16.Encode([]rune(s)) {
		b = add16(b, int(unit))
	}
	return b
}

// Text returns a property of UTF-16 text.
func Text(id mapi.ID, s string) mapi.Property {
	return mapi.Property{ID: id, Type: mapi.String, Data: wide(s)}
}

// Narrow returns a property of 8-bit text, with these very bytes.
func Narrow(id mapi.ID, s string) mapi.Property {
	return mapi.Property{ID: id, Type: mapi.String8, Data: []byte(s)}
}

// Binary returns a property of bytes.
func Binary(id mapi.ID, s string) mapi.Property {
	return mapi.Property{ID: id, Type: mapi.Binary, Data: []byte(s)}
}

// RTF returns a body of compressed RTF, in which every token but the last is a literal.
func RTF(rtf string) mapi.Property {
	const prelude, window = 207, 4096
	var contents []byte
	rest := rtf
	for ; len(rest) >= 8; rest = rest[8:] {
		contents = append(append(contents, 0), rest[:8]...)
	}
	contents = append(append(contents, 1<<len(rest)), rest...)
	contents = binary.BigEndian.AppendUint16(contents, uint16((prelude+len(rtf))%window<<4))
	header := append(add32(add32(nil, len(contents)+12), len(rtf)), "LZFu"...)
	header = binary.LittleEndian.AppendUint32(header, ^crc32.Update(^uint32(0), crc32.IEEETable, contents))
	return Binary(mapi.RTFCompressed, string(header)+string(contents))
}

// Mail returns a message from Ada to Ben, with a copy to Cy and a blind one to
// Di. The properties given are added to it, or replace its own.
func Mail(subject string, properties ...mapi.Property) *mapi.Message {
	m := &mapi.Message{Properties: slices.Clone(properties), Recipients: []mapi.Properties{
		Recipient(mapi.To, "Ben Ode", "ben@example.org"),
		Recipient(mapi.Cc, "Young, Cy", "cy@example.org"),
		Recipient(mapi.Bcc, "Di Zed", "di@example.org"),
	}}
	for _, p := range (mapi.Properties{
		Text(mapi.MessageClass, "IPM.Note"), Text(mapi.Subject, subject),
		Text(mapi.SentRepresentingName, "Ada Ash"), Text(mapi.SentRepresentingEmailAddress, "ada@example.com"),
		mapi.TimeProperty(mapi.ClientSubmitTime, time.Date(2019, 3, 4, 5, 6, 7, 0, time.UTC)),
	}) {
		if m.Properties.Find(p.ID) == nil {
			m.Properties = append(m.Properties, p)
		}
	}
	return m
}

// Recipient returns one of the class mapi.To, Cc or Bcc.
func Recipient(class uint32, name, address string) mapi.Properties {
	return mapi.Properties{mapi.IntProperty(mapi.RecipientType, class), Text(mapi.DisplayName, name), Text(mapi.EmailAddress, address)}
}

// File returns an attached file.
func File(name, content string, properties ...mapi.Property) mapi.Attachment {
	const attachSize = 0x0E20
	all := append(mapi.Properties{Text(mapi.AttachLongFilename, name), mapi.IntProperty(attachSize, uint32(len(content)))}, properties...)
	if all.Find(mapi.AttachMethod) == nil {
		all = append(all, mapi.IntProperty(mapi.AttachMethod, mapi.ByValue))
	}
	return mapi.Attachment{Properties: all, Data: func(w io.Writer) error { _, err := io.WriteString(w, content); return err }}
}

// Attached returns m as an attachment.
func Attached(m *mapi.Message) mapi.Attachment {
	return mapi.Attachment{
		Properties: mapi.Properties{mapi.IntProperty(mapi.AttachMethod, mapi.EmbeddedMessage)},
		Message:    func() (*mapi.Message, error) { return m, nil },
	}
}

// NameStreams returns the three streams of a name map.
func NameStreams(names mapi.Names) mapi.Properties {
	if len(names) == 0 {
		// Other readers refuse an empty map.
		names = mapi.Names{{Set: mapi.SetCommon, Text: "unused"}: mapi.FirstNamed}
	}
	var guids, entries, texts []byte
	for i, name := range slices.SortedFunc(maps.Keys(names), func(a, b mapi.Name) int { return cmp.Compare(names[a], names[b]) }) {
		const firstListedGUID = 3
		value := int(name.LID)
		kind := 0
		if name.Text != "" {
			value = len(texts)
			kind = 1
			texts = append(add32(texts, len(wide(name.Text))), wide(name.Text)...)
		}
		guids = append(guids, name.Set...)
		entries = add16(add16(add32(entries, value), (firstListedGUID+i)<<1|kind), int(names[name]-mapi.FirstNamed))
	}
	return mapi.Properties{
		Binary(mapi.NameidStreamGUID, string(guids)), Binary(mapi.NameidStreamEntry, string(entries)),
		Binary(mapi.NameidStreamString, string(texts)),
	}
}

// content and opened panic where a fixture fails, which is a mistake in the test.
func content(data mapi.Source) []byte {
	var b bytes.Buffer
	if err := data(&b); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func opened(a mapi.Attachment) *mapi.Message {
	m, err := a.Message()
	if err != nil {
		panic(err)
	}
	return m
}

// values splits what mapi.PackValues joined.
func values(packed []byte) [][]byte {
	all := make([][]byte, binary.LittleEndian.Uint32(packed))
	for i := len(all) - 1; i >= 0; i-- {
		start := binary.LittleEndian.Uint32(packed[4+4*i:])
		packed, all[i] = packed[:start], packed[start:]
	}
	return all
}

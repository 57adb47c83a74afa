// Package msg reads the files that Outlook saves one item in, [MS-OXMSG].
package msg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/office/ole"
)

// Names of storages and streams, [MS-OXMSG] 2.2.
const (
	propertyStream   = "__properties_version1.0"
	valuePrefix      = "__substg1.0_"
	recipientPrefix  = "__recip_version1.0_#"
	attachmentPrefix = "__attach_version1.0_#"
	nameStorage      = "__nameid_version1.0"
	objectStorage    = valuePrefix + "3701000D"
)

// Sizes of the property stream's header, [MS-OXMSG] 2.4.1, and where a message's has its counts.
const (
	topHeader      = 32
	embeddedHeader = 24
	partHeader     = 8

	recipientCount  = 16
	attachmentCount = 20
)

// Format returns the reader of MSG files and of Outlook's templates.
func Format() extract.Format {
	return extract.Format{Name: "msg", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	for _, e := range ole.Root(in).Children() {
		if strings.EqualFold(e.Name, propertyStream) || hasPrefix(e.Name, valuePrefix) {
			return evidence.Type{MediaType: "application/vnd.ms-outlook", Kind: evidence.Email}, true
		}
	}
	return evidence.Type{}, false
}

func hasPrefix(name, prefix string) bool {
	return len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix)
}

func read(in *extract.Input, out extract.Output) error {
	file, err := ole.Open(in)
	if err != nil {
		return err
	}
	if err := topMessage(file).Report(out); err != nil {
		return err
	}
	return file.Damage()
}

// topMessage reads the item that the file holds, as opposed to one that is attached to it.
func topMessage(file *ole.File) *mapi.Message {
	reading := mapi.NewReading()
	names := mapi.ReadNames(properties(file.Root.Child(nameStorage), partHeader, reading), reading)
	return message(file.Root, topHeader, names, reading)
}

func message(storage *ole.Entry, header int, names mapi.Names, reading *mapi.Reading) *mapi.Message {
	m := &mapi.Message{Properties: properties(storage, header, reading), Names: names, Reading: reading}
	for _, e := range storage.Children() {
		switch {
		case hasPrefix(e.Name, recipientPrefix):
			m.Recipients = append(m.Recipients, properties(e, partHeader, reading))
		case hasPrefix(e.Name, attachmentPrefix):
			m.Attachments = append(m.Attachments, attachment(e, names, reading))
		}
	}
	counts := storage.Child(propertyStream).Bytes(embeddedHeader)
	if len(counts) < embeddedHeader {
		reading.Lost("The message's times and counts", errors.New("its list of properties is missing"))
		return m
	}
	compare := func(what string, at, found int) {
		if declared := binary.LittleEndian.Uint32(counts[at:]); int64(declared) > int64(found) {
			reading.Lost(what, fmt.Errorf("the message counts %d and holds %d", declared, found))
		}
	}
	compare("Some recipients", recipientCount, len(m.Recipients))
	compare("Some attachments", attachmentCount, len(m.Attachments))
	return m
}

func attachment(storage *ole.Entry, names mapi.Names, reading *mapi.Reading) mapi.Attachment {
	a := mapi.Attachment{Properties: properties(storage, partHeader, reading)}
	object := storage.Child(objectStorage)
	switch data := a.Properties.Find(mapi.AttachData); {
	case object.IsStorage() && (a.Properties.Int(mapi.AttachMethod) == mapi.EmbeddedMessage || object.Child(propertyStream) != nil):
		a.Message = func() (*mapi.Message, error) { return message(object, embeddedHeader, names, reading.Nested()), nil }
	case object.IsStorage():
		a.Data = func(w io.Writer) error { return ole.Write(w, object) }
		a.Composed = true
	case data != nil:
		a.Data = data.Stream
	}
	return a
}

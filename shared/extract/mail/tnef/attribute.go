package tnef

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"custody/shared/extract/mail/mapi"
)

// An attribute is the lower half of an attribute's id. The upper half gives its
// type, on which writers differ.
type attribute uint16

// Attributes, [MS-OXTNEF] 2.1.3.3. The id of attOriginalMessageClass is that of
// attDateStart, and only the type tells them apart.
const (
	attDateStart            attribute = 0x0006
	attOriginalMessageClass attribute = 0x0006
	attDateEnd              attribute = 0x0007
	attFrom                 attribute = 0x8000
	attSubject              attribute = 0x8004
	attDateSent             attribute = 0x8005
	attDateRecd             attribute = 0x8006
	attMessageClass         attribute = 0x8008
	attBody                 attribute = 0x800C
	attAttachData           attribute = 0x800F
	attAttachTitle          attribute = 0x8010
	attAttachCreateDate     attribute = 0x8012
	attAttachModifyDate     attribute = 0x8013
	attDateModified         attribute = 0x8020
	attAttachRendData       attribute = 0x9002
	attMsgProps             attribute = 0x9003
	attRecipTable           attribute = 0x9004
	attAttachment           attribute = 0x9005
	attOemCodepage          attribute = 0x9007
)

// iidIMessage opens an object that is an attached message, itself in TNEF.
const iidIMessage = "\x07\x03\x02\x00\x00\x00\x00\x00\xC0\x00\x00\x00\x00\x00\x00\x46"

func (p *parser) attribute(id attribute, data cursor, damage error) {
	text := func(id mapi.ID) mapi.Property {
		return mapi.Property{ID: id, Type: mapi.String8, Source: data.source(nil)}
	}
	switch id {
	case attAttachData:
		// Damage here is for the attachment's own row to say.
		if a := p.attachment(false); a.Data != nil {
			p.attachment(true)
		}
		p.attachment(false).Data = data.source(damage)
		return
	case attAttachRendData:
		p.attachment(true)
	case attAttachTitle:
		a := p.attachment(false)
		a.Properties = append(a.Properties, text(mapi.AttachFilename))
	case attAttachCreateDate:
		a := p.attachment(false)
		a.Properties = appendDate(a.Properties, mapi.CreationTime, data)
	case attAttachModifyDate:
		a := p.attachment(false)
		a.Properties = appendDate(a.Properties, mapi.LastModificationTime, data)
	case attAttachment:
		p.attachmentProperties(&data)
	case attMsgProps:
		p.m.Properties = append(p.m.Properties, p.propertyList(&data)...)
	case attRecipTable:
		for rows := data.u32(); rows > 0 && data.err == nil; rows-- {
			p.m.Recipients = append(p.m.Recipients, p.propertyList(&data))
			data.err = cmp.Or(data.err, p.m.Reading.Take(mapi.PropertySize))
		}
	case attOemCodepage:
		p.codePage = int(data.u32())
	case attSubject:
		p.older = append(p.older, text(mapi.Subject))
	case attBody:
		p.older = append(p.older, text(mapi.Body))
	case attMessageClass:
		p.older = append(p.older, mapi.Property{ID: mapi.MessageClass, Type: mapi.String8, Data: messageClass(data.peek(256))})
	case attFrom:
		p.older = append(p.older, sender(data)...)
	case attDateSent:
		p.older = appendDate(p.older, mapi.ClientSubmitTime, data)
	case attDateRecd:
		p.older = appendDate(p.older, mapi.MessageDeliveryTime, data)
	case attDateModified:
		p.older = appendDate(p.older, mapi.LastModificationTime, data)
	case attDateStart:
		p.older = appendDate(p.older, mapi.StartDate, data)
	case attDateEnd:
		p.older = appendDate(p.older, mapi.EndDate, data)
	default:
		// The rest are icons, flags and keys.
		return
	}
	p.m.Reading.Lost("Part of the message", cmp.Or(damage, data.err))
}

// attachment returns the one that is being read, or the next.
func (p *parser) attachment(next bool) *mapi.Attachment {
	if next || len(p.m.Attachments) == 0 {
		p.m.Attachments = append(p.m.Attachments, mapi.Attachment{})
	}
	return &p.m.Attachments[len(p.m.Attachments)-1]
}

func (p *parser) attachmentProperties(c *cursor) {
	a := p.attachment(false)
	p.object = cursor{}
	properties := p.propertyList(c)
	a.Properties = append(properties, a.Properties...)
	data := properties.Find(mapi.AttachData)
	object := p.object
	reading := p.m.Reading
	switch {
	case data == nil:
	case data.Type != mapi.Object || object.left() == 0:
		if a.Data == nil {
			a.Data = data.Stream
		}
	case string(object.bytes(guidSize)) == iidIMessage:
		a.Message = func() (*mapi.Message, error) { return parse(object, reading.Nested()) }
	default:
		// Beside an object, attAttachData is only a placeholder or an older form of it.
		a.Data = data.Stream
	}
}

// appendDate reads a DTR, [MS-OXTNEF] 2.1.3.3.3. It has no zone, and is taken as UTC.
func appendDate(to mapi.Properties, id mapi.ID, c cursor) mapi.Properties {
	const dtrSize = 14
	size := c.left()
	next := func() int { return int(c.u16()) }
	year := next()
	month := next()
	day := next()
	hour := next()
	minute := next()
	second := next()
	if size != dtrSize || year <= 1601 || year >= 4500 || month < 1 || month > 12 {
		return to
	}
	return append(to, mapi.TimeProperty(id, time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)))
}

// sender reads the TRP structure of attFrom: a name, then an address after its type and a colon.
func sender(c cursor) mapi.Properties {
	c.take(4)
	nameSize := int64(c.u16())
	addressSize := int64(c.u16())
	name := c.take(nameSize)
	address := c.take(addressSize)
	_, email, _ := bytes.Cut(address.peek(windowSize), []byte(":"))
	return mapi.Properties{
		{ID: mapi.SenderName, Type: mapi.String8, Source: name.source(nil)},
		{ID: mapi.SenderEmailAddress, Type: mapi.String8, Data: bytes.Clone(email)},
	}
}

// messageClass translates Microsoft Mail's names for an invitation and its answers, [MS-OXTNEF] 2.1.3.3.4.
func messageClass(class []byte) []byte {
	if strings.Contains(strings.ToLower(string(class)), "ipm.microsoft schedule.") {
		return []byte("IPM.Schedule.Meeting")
	}
	return bytes.Clone(class)
}

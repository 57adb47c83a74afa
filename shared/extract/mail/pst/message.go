package pst

import (
	"custody/shared/extract/mail/mapi"
)

// message reads the node as a Message object, [MS-PST] 2.4.5.
func (n *node) message(names mapi.Names) (*mapi.Message, error) {
	properties, err := n.properties()
	if err != nil && n.bidSub == 0 {
		return nil, err
	}
	// Recipients and attachments lie in blocks of their own, and may have survived.
	n.reading.Lost("The message's own properties", err)
	m := &mapi.Message{Properties: properties, Names: names, Reading: n.reading}
	n.reading.Lost("The recipients", n.subtable(nidRecipientTable, func(t *table, row []byte) error {
		cells := t.cells(row)
		m.Recipients = append(m.Recipients, cells)
		return n.reading.Take(len(row) + (cap(cells)+1)*mapi.PropertySize)
	}))
	for _, id := range n.attachmentIDs(properties) {
		if err := n.reading.Take(mapi.PropertySize); err != nil {
			n.reading.Lost("Some attachments", err)
			break
		}
		m.Attachments = append(m.Attachments, n.attachment(id, names))
	}
	if err != nil && len(m.Recipients)+len(m.Attachments) == 0 {
		return nil, err
	}
	return m, nil
}

// subtable visits the rows of a table that the node need not have.
func (n *node) subtable(id nid, visit func(t *table, row []byte) error) error {
	sub, err := n.subnode(id)
	if sub == nil || sub.bidData == 0 {
		return err
	}
	t, err := sub.table()
	if err != nil {
		return err
	}
	return t.rows(func(row []byte) error { return visit(t, row) })
}

// attachmentIDs reads the Attachment Table, [MS-PST] 2.4.6.1. When that fails,
// the attachments themselves can still be told by the type of their ids.
func (n *node) attachmentIDs(message mapi.Properties) []nid {
	var ids []nid
	err := n.subtable(nidAttachmentTable, func(_ *table, row []byte) error {
		ids = append(ids, nid(u32(row)))
		return n.reading.Take(mapi.PropertySize)
	})
	const mfHasAttach = 0x10
	if err == nil && (len(ids) > 0 || message.Int(mapi.MessageFlags)&mfHasAttach == 0) {
		return ids
	}
	if found := n.subnodesOfType(nidTypeAttachment); len(found) > len(ids) {
		ids = found
	}
	if len(ids) == 0 && err == nil {
		err = damaged("the message says that it has some, and the mailbox holds none")
	}
	n.reading.Lost("The list of attachments", err)
	return ids
}

// attachment reads an Attachment object, [MS-PST] 2.4.6.2.
func (n *node) attachment(id nid, names mapi.Names) mapi.Attachment {
	sub, err := n.requiredSubnode(id)
	if err != nil {
		return mapi.Attachment{Data: mapi.Failing(err)}
	}
	properties, err := sub.properties()
	if err != nil {
		return mapi.Attachment{Data: mapi.Failing(err)}
	}
	a := mapi.Attachment{Properties: properties}
	switch data := properties.Find(mapi.AttachData); {
	case data == nil:
	case data.Type != mapi.Object || len(data.Data) < 4:
		a.Data = data.Stream
	case properties.Int(mapi.AttachMethod) != mapi.EmbeddedMessage:
		// A PtypObject value is the id and size of a subnode, [MS-PST] 2.3.3.5.
		a.Data = sub.subnodeSource(nid(u32(data.Data)))
	default:
		a.Message = func() (*mapi.Message, error) {
			inner, err := sub.requiredSubnode(nid(u32(data.Data)))
			if err != nil {
				return nil, err
			}
			inner.reading = n.reading.Nested()
			return inner.message(names)
		}
	}
	return a
}

// names reads the Named Property Lookup Map, [MS-PST] 2.4.7.
func (f *file) names(reading *mapi.Reading) mapi.Names {
	const what = "The names of calendar and contact fields"
	e, err := f.findNode(nidNameToIDMap)
	if err != nil {
		reading.Lost(what, err)
		return nil
	}
	properties, err := (&node{file: f, entry: e, reading: reading}).properties()
	reading.Lost(what, err)
	return mapi.ReadNames(properties, reading)
}

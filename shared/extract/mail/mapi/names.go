package mapi

import (
	"errors"
	"slices"

	"custody/shared/internal/charset"
)

// A PropertySet is the GUID of a set of named properties, as a file stores it.
type PropertySet string

// Property sets, [MS-OXPROPS] 1.3.2.
const (
	oleSuffix = "\x00\x00\x00\x00\xC0\x00\x00\x00\x00\x00\x00\x46"

	SetPublicStrings PropertySet = "\x29\x03\x02\x00" + oleSuffix
	SetAppointment   PropertySet = "\x02\x20\x06\x00" + oleSuffix
	SetTask          PropertySet = "\x03\x20\x06\x00" + oleSuffix
	SetAddress       PropertySet = "\x04\x20\x06\x00" + oleSuffix
	SetCommon        PropertySet = "\x08\x20\x06\x00" + oleSuffix
	SetLog           PropertySet = "\x0A\x20\x06\x00" + oleSuffix
	SetMeeting       PropertySet = "\x90\xDA\xD8\x6E\x0B\x45\x1B\x10\x98\xDA\x00\xAA\x00\x3F\x13\x05"
)

// A Name identifies a named property, by LID or else by Text, [MS-OXCDATA] 2.6.1.
type Name struct {
	Set  PropertySet
	LID  uint32
	Text string
}

// FirstNamed is the lowest id that a named property is given.
const FirstNamed ID = 0x8000

// Names gives the id that a file uses for each named property.
type Names map[Name]ID

// The streams of a name map, [MS-PST] 2.4.7 and [MS-OXMSG] 2.2.3.1.
const (
	NameidStreamGUID   ID = 0x0002
	NameidStreamEntry  ID = 0x0003
	NameidStreamString ID = 0x0004
)

// ReadNames reads the name map of a PST or MSG file from its three streams.
func ReadNames(streams Properties, reading *Reading) Names {
	const entrySize, guidSize, firstListedGUID, maxNameBytes = 8, 16, 3, 512
	guids := string(reading.load(streams.Find(NameidStreamGUID)))
	entries := reading.load(streams.Find(NameidStreamEntry))
	texts := reading.load(streams.Find(NameidStreamString))
	entries = entries[:min(len(entries)/entrySize, 1<<15)*entrySize]

	names := make(Names, len(entries)/entrySize)
	for entry := range slices.Chunk(entries, entrySize) {
		value := u32(entry)
		wGUID := int(u16(entry[4:]) >> 1)
		byText := entry[4]&1 != 0
		var name Name
		switch at := (wGUID - firstListedGUID) * guidSize; {
		case wGUID == firstListedGUID-1:
			name.Set = SetPublicStrings
		case at >= 0 && at+guidSize <= len(guids):
			name.Set = PropertySet(guids[at : at+guidSize])
		}
		if !byText {
			name.LID = value
		} else if int64(value)+4 <= int64(len(texts)) {
			text := texts[value+4:]
			name.Text = string(charset.AppendUTF16(nil, text[:min(int64(u32(texts[value:])), int64(len(text)), maxNameBytes)]))
		}
		names[name] = FirstNamed | ID(u16(entry[6:]))
	}
	return names
}

// values returns each value of a property that has several of varying size.
func (r *Reading) values(p *Property) [][]byte {
	values, ok := unpackValues(r.load(p))
	if !ok {
		r.Lost(describe(p.ID), errors.New("its list of values is damaged"))
	}
	return values
}

package mapi

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
)

// A field is one line of an item's form. Its property is named if it has a set.
// The ids are those of [MS-OXOCAL], [MS-OXOTASK], [MS-OXOJRNL] and [MS-OXOCNTC].
type field struct {
	label string
	set   PropertySet
	id    uint32
}

// shownAs ends the label of a field that is left out if it only repeats the one before.
const shownAs = " shown as"

func appointmentFields() []field {
	return []field{
		{"Start", SetAppointment, 0x820D}, {"Start", "", uint32(StartDate)},
		{"End", SetAppointment, 0x820E}, {"End", "", uint32(EndDate)},
		{"All day", SetAppointment, 0x8215}, {"Time zone", SetAppointment, 0x8234},
		{"Recurrence", SetAppointment, 0x8232},
		{"Location", SetAppointment, 0x8208}, {"Location", SetMeeting, 0x0002},
		{"Required attendees", SetAppointment, 0x823B}, {"Required attendees", SetMeeting, 0x0006},
		{"Optional attendees", SetAppointment, 0x823C}, {"Optional attendees", SetMeeting, 0x0007},
		{"Attendees", SetAppointment, 0x8238}, {"Resources", SetMeeting, 0x0008},
		{"Proposed start", SetAppointment, 0x8250}, {"Proposed end", SetAppointment, 0x8251},
	}
}

func taskFields() []field {
	return []field{
		{"Start", SetTask, 0x8104}, {"Due", SetTask, 0x8105}, {"Complete", SetTask, 0x811C},
		{"Completed", SetTask, 0x810F}, {"Percent complete", SetTask, 0x8102},
		{"Owner", SetTask, 0x811F}, {"Assigned by", SetTask, 0x8121},
		{"Estimated minutes", SetTask, 0x8111}, {"Actual minutes", SetTask, 0x8110},
	}
}

func journalFields() []field {
	return []field{{"Type", SetLog, 0x8700}, {"Start", SetLog, 0x8706}, {"End", SetLog, 0x8708}}
}

func contactFields() []field {
	return []field{
		{"Name", "", uint32(DisplayName)}, {"Name", SetAddress, 0x8053},
		{"Title", "", 0x3A45}, {"First name", "", 0x3A06}, {"Middle name", "", 0x3A44}, {"Last name", "", 0x3A11},
		{"Suffix", "", 0x3A05}, {"Nickname", "", 0x3A4F}, {"Filed as", SetAddress, 0x8005},
		{"Phonetic first name", SetAddress, 0x802C}, {"Phonetic last name", SetAddress, 0x802D},
		{"Company", "", 0x3A16}, {"Phonetic company", SetAddress, 0x802E}, {"Department", "", 0x3A18},
		{"Job title", "", 0x3A17}, {"Profession", "", 0x3A46}, {"Office", "", 0x3A19},
		{"Manager", "", 0x3A4E}, {"Assistant", "", 0x3A30},
		{"Email", SetAddress, 0x8083}, {"Email" + shownAs, SetAddress, 0x8084},
		{"Email 2", SetAddress, 0x8093}, {"Email 2" + shownAs, SetAddress, 0x8094},
		{"Email 3", SetAddress, 0x80A3}, {"Email 3" + shownAs, SetAddress, 0x80A4},
		{"Instant messaging", SetAddress, 0x8062},
		{"Business phone", "", 0x3A08}, {"Business phone 2", "", 0x3A1B}, {"Company phone", "", 0x3A57},
		{"Home phone", "", 0x3A09}, {"Home phone 2", "", 0x3A2F}, {"Mobile phone", "", 0x3A1C},
		{"Primary phone", "", 0x3A1A}, {"Other phone", "", 0x3A1F}, {"Assistant's phone", "", 0x3A2E},
		{"Car phone", "", 0x3A1E}, {"Radio phone", "", 0x3A1D}, {"Callback phone", "", 0x3A02},
		{"Pager", "", 0x3A21}, {"ISDN", "", 0x3A2D}, {"Telex", "", 0x3A2C}, {"Text phone", "", 0x3A4B},
		{"Business fax", "", 0x3A24}, {"Home fax", "", 0x3A25}, {"Other fax", "", 0x3A23},
		{"Business street", SetAddress, 0x8045}, {"Business PO box", SetAddress, 0x804A}, {"Business city", SetAddress, 0x8046},
		{"Business state", SetAddress, 0x8047}, {"Business postal code", SetAddress, 0x8048}, {"Business country", SetAddress, 0x8049},
		{"Business address", SetAddress, 0x801B},
		{"Home street", "", 0x3A5D}, {"Home PO box", "", 0x3A5E}, {"Home city", "", 0x3A59},
		{"Home state", "", 0x3A5C}, {"Home postal code", "", 0x3A5B}, {"Home country", "", 0x3A5A},
		{"Home address", SetAddress, 0x801A},
		{"Other street", "", 0x3A63}, {"Other PO box", "", 0x3A64}, {"Other city", "", 0x3A5F},
		{"Other state", "", 0x3A62}, {"Other postal code", "", 0x3A61}, {"Other country", "", 0x3A60},
		{"Other address", SetAddress, 0x801C},
		{"Street", "", 0x3A29}, {"PO box", "", 0x3A2B}, {"City", "", 0x3A27},
		{"State", "", 0x3A28}, {"Postal code", "", 0x3A2A}, {"Country", "", 0x3A26}, {"Postal address", "", 0x3A15},
		{"Web page", SetAddress, 0x802B}, {"Web page", "", 0x3A51}, {"Personal web page", "", 0x3A50},
		{"Birthday", "", 0x3A42}, {"Anniversary", "", 0x3A41}, {"Spouse", "", 0x3A48}, {"Children", "", 0x3A58},
		{"Hobbies", "", 0x3A43}, {"Referred by", "", 0x3A47}, {"Account", "", 0x3A00}, {"Customer ID", "", 0x3A4A},
		{"Government ID", "", 0x3A07}, {"Organisational ID", "", 0x3A10},
		{"User field 1", SetAddress, 0x804F}, {"User field 2", SetAddress, 0x8050},
		{"User field 3", SetAddress, 0x8051}, {"User field 4", SetAddress, 0x8052},
		{"Members", SetAddress, 0x8054}, {"Members", SetAddress, 0x8055},
	}
}

func commonFields() []field {
	return []field{
		{"Companies", SetCommon, 0x8539}, {"Contacts", SetCommon, 0x853A},
		{"Billing", SetCommon, 0x8535}, {"Mileage", SetCommon, 0x8534},
	}
}

// form returns what Outlook shows around the body of an item that is not plain
// mail, a line for each field. Of neighbours with one label the first is kept.
func (m *Message) form(kind evidence.Kind) string {
	var fields []field
	switch {
	case kind == evidence.Contact:
		fields = contactFields()
	case kind == evidence.Email && !m.isClass("IPM.Schedule", "IPM.TaskRequest"):
		return ""
	case m.isClass("IPM.Task", "IPM.TaskRequest"):
		fields = taskFields()
	case m.isClass("IPM.Activity"):
		fields = journalFields()
	default:
		fields = appointmentFields()
	}
	var form strings.Builder
	line := func(label, value string) {
		if value != "" {
			form.WriteString(label + ": " + value + "\r\n")
		}
	}
	var last, lastValue string
	for _, f := range append(fields, commonFields()...) {
		id := ID(f.id)
		known := true
		if f.set != "" {
			id, known = m.Names[Name{Set: f.set, LID: f.id}]
		}
		if known && f.label != last {
			if value := m.display(id); value != "" && (value != lastValue || !strings.HasSuffix(f.label, shownAs)) {
				line(f.label, value)
				last = f.label
				lastValue = value
			}
		}
	}
	line("Categories", m.categories())
	return form.String()
}

func (m *Message) categories() string {
	if id, known := m.Names[Name{Set: SetPublicStrings, Text: "Keywords"}]; known {
		return m.display(id)
	}
	return ""
}

// display returns a property as one line of text, or "" if it is absent, zero or false.
func (m *Message) display(id ID) string {
	p := m.Properties.Find(id)
	if p == nil {
		return ""
	}
	switch p.Type {
	case String, String8:
		return strings.Join(strings.Fields(oneLine(m.Text(id))), " ")
	case Multiple | String, Multiple | String8, Multiple | Binary:
		return m.displayList(p)
	case Time:
		if t := m.Properties.Time(id); !t.IsZero() {
			return t.Format(time.RFC3339)
		}
	case Floating64:
		// The only such field is a fraction of one.
		if len(p.Data) >= 8 {
			if share := math.Float64frombits(binary.LittleEndian.Uint64(p.Data)); share > 0 && share <= 1 {
				return strconv.Itoa(int(math.Round(100 * share)))
			}
		}
	default:
		if n := m.Properties.Int(id); n != 0 && p.Type == Boolean {
			return "yes"
		} else if n != 0 {
			return strconv.FormatInt(n, 10)
		}
	}
	return ""
}

func (m *Message) displayList(p *Property) string {
	var list []string
	for _, value := range m.Reading.values(p) {
		var text string
		if p.Type == Multiple|Binary {
			// A distribution list may wrap each member's id, [MS-OXOCNTC] 2.2.2.2.4.1.1.
			const wrapperSize = 21
			member := cmp.Or(m.oneOff(value), m.oneOff(value[min(wrapperSize, len(value)):]))
			text = evidence.FormatAddresses([]evidence.Address{member})
		} else {
			text = oneLine(string(m.decode(p.Type, value)))
		}
		if text != "" {
			list = append(list, text)
		}
	}
	return strings.Join(list, ", ")
}

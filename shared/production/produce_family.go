package production

import (
	"cmp"
	"context"
	"slices"

	"custody/shared/evidence"
	"custody/shared/production/convert"
	"custody/shared/production/prodlist"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
)

// A relative is a document while its family is being planned.
type relative struct {
	*document
	*member
	parent   *relative
	children []*relative
	// changed says why the item is no longer the one that was reviewed.
	changed string
	// secret names a descendant that is withheld or redacted.
	secret string
	// reissue is set for what a replacement must issue again, though its list does not name it.
	reissue bool
}

// sensitive reports whether no other document may show this one's name or content.
// What an earlier production kept back stays so until a list names it again.
func (r *relative) sensitive() bool {
	return keepsBack(r.Treatment) || r.Treatment == "" && r.keptBack != nil
}

// nameable reports whether another document's pages or fields may give this one's name.
func (r *relative) nameable() bool { return r.Treatment != "" && !r.sensitive() && r.changed == "" }

// These stand for the name of an attachment that is not nameable.
const (
	nameWithheld = "[name withheld]"
	notProduced  = "[not produced]"
)

// shownAs returns what its parent says of an attachment that has this name.
func (r *relative) shownAs(name string) string {
	switch {
	case r.nameable():
		return name
	case r.sensitive():
		return nameWithheld
	}
	return notProduced
}

// listAttachments puts into a document's row only the names that may be served.
func (r *relative) listAttachments() {
	r.Delivered.Attachments = nil
	r.Delivered.AttachmentNames = nil
	for _, child := range r.children {
		if !child.item().Retired {
			r.Delivered.Attachments = append(r.Delivered.Attachments, child.ControlNumber)
			r.Delivered.AttachmentNames = append(r.Delivered.AttachmentNames, child.shownAs(child.item().Name))
		}
	}
}

// planFamily decides how each member of a family goes out, as far as that can be known
// before anything is drawn. Each parent comes before its children.
func (p *producer) planFamily(ctx context.Context, members []*member) ([]*document, error) {
	family := make([]*relative, len(members))
	byNumber := map[string]*relative{}
	for i, m := range members {
		r, err := p.newRelative(ctx, m)
		if err != nil {
			return nil, err
		}
		r.HeadPath = members[0].delivered.Record.Path
		r.UnderHidden = p.inKeptContainer(r.item())
		r.parent = byNumber[m.delivered.Parent]
		if r.parent != nil {
			r.parent.children = append(r.parent.children, r)
			r.UnderHidden = r.parent.UnderHidden || !r.parent.nameable()
		}
		family[i] = r
		byNumber[r.ControlNumber] = r
	}
	for _, r := range slices.Backward(family) {
		r.listAttachments()
		// What the other families in it hold is not known here.
		r.HoldsHidden = r.HoldsHidden || holdsFamilies(r.item()) && len(r.children) == 0
		p.chooseOutcome(r)
		if r.parent == nil {
			continue
		}
		r.parent.HoldsHidden = r.parent.HoldsHidden || r.HoldsHidden || !r.Outcome.Whole()
		r.parent.secret = cmp.Or(r.parent.secret, r.secret)
		if r.sensitive() {
			r.parent.secret = r.ControlNumber
		}
		clawedBack := p.Replace && r.entry != nil && r.sensitive() && r.Earlier.Treatment != "" && !keepsBack(r.Earlier.Treatment)
		r.parent.reissue = r.parent.reissue || r.reissue || clawedBack
	}

	var documents []*document
	for _, r := range family {
		if !p.includes(r) {
			continue
		}
		if route := convert.RouteOf(r.item()); route == convert.Mail || route == convert.Web {
			if err := p.layOutMail(ctx, r); err != nil {
				return nil, err
			}
		}
		if p.Replace && r.entry == nil {
			p.result.Reissued.add(r.ControlNumber+"  "+r.Earlier.BegBates, "")
		}
		if p.Replace {
			documents = append(documents, p.olderIssues(r)...)
		} else if r.entry != nil && len(r.issues) > 0 && r.issues[0].Outcome.Whole() {
			p.result.Again.add(r.ControlNumber, "It went out before, as "+r.issues[0].BegBates+".")
		}
		if r.keptBack != nil && r.Outcome.Whole() {
			p.result.Released.add(r.ControlNumber, "It had the treatment "+r.keptBack.Treatment+" as "+r.keptBack.BegBates+".")
		}
		documents = append(documents, r.document)
	}
	return documents, nil
}

func (p *producer) newRelative(ctx context.Context, m *member) (*relative, error) {
	reviewed := m.delivered.Record
	item, err := redaction.LoadItem(ctx, p.Matter.Table, reviewed.ItemID)
	if err != nil {
		return nil, err
	}
	m.delivered.Record = item
	d := &document{Delivered: m.delivered}
	d.Item = item.ItemID
	d.ControlNumber = m.delivered.Number
	// Children that were found after the delivery have not been reviewed.
	d.HoldsHidden = item.ChildrenDigest != reviewed.ChildrenDigest
	if p.Replace && len(m.issues) > 0 {
		d.Earlier = &m.issues[len(m.issues)-1].Document
		d.Treatment, d.Legend, d.Reason = d.Earlier.Treatment, d.Earlier.Legend, d.Earlier.Reason
		d.Rules = d.Earlier.Rules
	}
	if m.entry != nil {
		d.Treatment = string(m.entry.Treatment)
		d.Legend = cmp.Or(m.entry.Legend, d.Legend)
		d.Reason = cmp.Or(m.entry.Reason, d.Reason)
		d.Rules = cmp.Or(string(p.rules), d.Rules)
	}
	r := &relative{document: d, member: m, changed: unavailable(item)}
	if r.changed == "" && item.SHA256 != reviewed.SHA256 {
		r.changed = "Its bytes are no longer the ones that were delivered for review."
	}
	if r.changed == "" && reviewed.Exception == evidence.Encrypted && item.Exception != evidence.Encrypted {
		r.changed = "It was still encrypted when it was delivered under this number, so that review did not see what it says."
	}
	return r, nil
}

// unavailable says why nothing of an item may go out, or is empty.
func unavailable(item *evidence.Record) string {
	switch {
	case item.Withdrawn != "":
		return "Its collection has been withdrawn."
	case item.Retired:
		return "Its parent, extracted again, no longer holds it."
	case item.Status != evidence.Extracted && item.Status != evidence.Excepted:
		return "Its status is " + string(item.Status) + "."
	case item.Size == nil || item.SHA256 == "":
		return "The matter does not have its bytes."
	}
	return ""
}

// chooseOutcome needs the outcomes of the document's descendants.
func (p *producer) chooseOutcome(r *relative) {
	item := r.item()
	route := convert.RouteOf(item)
	switch treatment := prodlist.Treatment(r.Treatment); {
	case treatment == "":
		r.Outcome = record.Unnamed
	case treatment == prodlist.Withhold:
		r.Outcome = record.Withheld
	case r.changed != "":
		r.fail("%s", r.changed)
	case treatment == prodlist.Redact && route == convert.NoRoute:
		r.fail("Its format cannot be drawn, so it cannot be redacted (%s).", item.MediaType)
	case treatment == prodlist.Redact:
		r.Outcome = record.Redacted
	case treatment == prodlist.Native:
		r.goNative("")
	case item.Kind == evidence.Spreadsheet && !p.DrawSpreadsheets:
		r.goNative("It is a spreadsheet.")
	case route == convert.Office && item.Exception == evidence.Encrypted:
		r.goNative("It is encrypted.")
	case route == convert.NoRoute:
		r.goNative("Its format cannot be drawn (" + item.MediaType + ").")
	case r.secret != "" && (route == convert.Office || route == convert.Direct && item.Kind == evidence.Image):
		r.fail("Its pages may show %s, which is inside it and is withheld or redacted. Give it the treatment redact.", r.secret)
	default:
		r.Outcome = record.Produced
	}
}

// goNative sends the file itself, for the reason given, unless that would disclose another.
func (d *document) goNative(why string) {
	d.Outcome = record.Native
	d.Note = why
	if d.HoldsHidden {
		if why != "" {
			why += " "
		}
		holds := "a document that is withheld, redacted or not on the list"
		if holdsFamilies(d.item()) && len(d.Delivered.Attachments) == 0 {
			holds = "documents that are culled, reviewed and produced on their own"
		}
		d.fail("%sIts native cannot go out, because it holds %s.", why, holds)
	}
}

// includes reports whether a member of a family has a row in this production.
func (p *producer) includes(r *relative) bool {
	switch {
	case r.entry != nil:
		return true
	case p.Replace:
		return r.reissue && r.Earlier != nil && (r.Earlier.Outcome.Whole() || r.Earlier.Outcome == record.Redacted)
	}
	return !r.item().Retired
}

// olderIssues returns placeholders for a document that went out more than once, so that a
// replacement leaves none of its images standing. The document itself takes the latest numbers.
func (p *producer) olderIssues(r *relative) (older []*document) {
	for i, issue := range r.issues {
		p.replaces = append(p.replaces, issue.Productions...)
		if i == len(r.issues)-1 {
			break
		}
		d := *r.document
		d.Earlier = &issue.Document
		if d.Outcome != record.Withheld {
			d.fail("It also went out as %s, and only those numbers have its new images.", r.Earlier.BegBates)
		}
		older = append(older, &d)
	}
	return older
}

// layOutMail lists a mail's attachments, and the pictures that it, or a web page, must not show.
func (p *producer) layOutMail(ctx context.Context, mail *relative) error {
	mail.Layout = &convert.Layout{TimeZone: p.agreed.TimeZone}
	var attachments []evidence.ItemID
	// An archive's name may give away its members', so it is shown only if one of theirs may be.
	shown := map[evidence.ItemID]string{}
	var hide func(r *relative)
	hide = func(r *relative) {
		if !r.Outcome.Whole() {
			mail.Layout.Hidden = append(mail.Layout.Hidden, r.item().SHA256)
		}
		for _, child := range r.children {
			hide(child)
		}
	}
	for _, child := range mail.children {
		hide(child)
		// An archive has no row, so its members count as the mail's children.
		attached := child.item()
		for attached.ParentID != mail.Item && !attached.IsRoot() {
			var err error
			if attached, err = redaction.LoadItem(ctx, p.Matter.Table, attached.ParentID); err != nil {
				return err
			}
		}
		if attached.Inline || attached.Retired {
			continue
		}
		_, listed := shown[attached.ItemID]
		if !listed {
			attachments = append(attachments, attached.ItemID)
		}
		if !listed || child.nameable() {
			shown[attached.ItemID] = child.shownAs(attached.Name)
		}
	}
	for _, id := range attachments {
		mail.Layout.Attachments = append(mail.Layout.Attachments, shown[id])
	}
	return nil
}

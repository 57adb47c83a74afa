package rsmf

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"unicode"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
	"custody/shared/extract/mail/eml"
	"custody/shared/internal/charset"
)

// maxManifest bounds a manifest, which is held in memory.
const maxManifest = 128 << 20

// Format returns the reader. It must be asked before the readers of ZIP and of mail.
func Format() extract.Format {
	mail := eml.Format()
	return extract.Format{Name: "rsmf", Version: 1, Sniff: sniff, Read: func(in *extract.Input, out extract.Output) error {
		if out.Meta().MediaType != MediaType {
			return readZIP(in, out, "")
		}
		return readMail(mail, in, out)
	}}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	if archive, ok := bundle.OfZIP(in); ok {
		return evidence.Type{MediaType: "application/zip", Kind: evidence.Chat}, findManifest(archive) != nil
	}
	return evidence.Type{MediaType: MediaType, Kind: evidence.Chat}, hasVersionField(in)
}

func hasVersionField(in *extract.Input) bool {
	const name = "x-rsmf-version:"
	for line := range bytes.Lines(bytes.TrimPrefix(in.Head, []byte("\uFEFF"))) {
		switch {
		case len(line) > len(name) && line[1] == '-' && strings.EqualFold(string(line[:len(name)]), name):
			return true
		case line[0] != ' ' && line[0] != '\t' && bytes.IndexByte(line, ':') < 0 && line[len(line)-1] == '\n':
			return false
		}
	}
	// A long list of participants may put the field out of sight.
	return len(in.Head) == extract.HeadSize && strings.EqualFold(path.Ext(in.Name), ".rsmf") && charset.IsText(in.Head)
}

func findManifest(archive *bundle.Bundle) *bundle.File {
	for f := range archive.Files() {
		if strings.EqualFold(f.Name, ManifestName) {
			return f
		}
	}
	return nil
}

func readMail(mail extract.Format, in *extract.Input, out extract.Output) error {
	e := &envelope{Output: out, large: in.Size > maxHeld}
	defer e.close()
	mailErr := mail.Read(in, e)
	if mailErr != nil && evidence.FaultOf(mailErr) == nil {
		return mailErr
	}
	if e.archive == nil {
		out.WriteString(e.text.String())
		return cmp.Or(mailErr, evidence.Corrupt.Faultf("It has no attachment named %s, so only the mail around it was read.", zipName))
	}
	e.archive.Passwords = in.Passwords
	return cmp.Or(readZIP(e.archive, out, e.text.String()), e.fault, mailErr)
}

// readZIP reads rsmf.zip. MailText is the text of the mail that held it, if one did.
func readZIP(in *extract.Input, out extract.Output, mailText string) error {
	archive, ok := bundle.OfZIP(in)
	if !ok {
		out.WriteString(mailText)
		return evidence.Corrupt.Faultf("Its %s is not a ZIP archive.", zipName)
	}
	m, fault := readManifest(findManifest(archive))
	if m == nil {
		out.WriteString(mailText)
		return cmp.Or(fault, archive.Finish(out))
	}
	m.describe(out.Meta())
	transcript := m.transcript()
	out.WriteString(transcript)
	_, body, _ := strings.Cut("\n"+mailText, "\n\n")
	if more := linesWithOtherWords(body, transcript); more != "" {
		out.WriteString("\nOnly in the mail around the chat:\n" + more)
	}
	if err := m.reportFiles(archive, out); err != nil {
		return err
	}
	return cmp.Or(archive.Finish(out), fault)
}

// readManifest takes the file if it was read in full. Otherwise it stays, to become a child.
func readManifest(f *bundle.File) (*Manifest, error) {
	if f == nil {
		return nil, evidence.Corrupt.Faultf("Its %s has no %s.", zipName, ManifestName)
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(charset.NewRawReader(r), maxManifest+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxManifest {
		return nil, evidence.Limit.Faultf("Its manifest is larger than %d MiB.", maxManifest>>20)
	}
	m := new(Manifest)
	err = json.Unmarshal(data, m)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return m, evidence.Partial.Faultf("A value in its manifest is of the wrong type, so the manifest is kept as a child.")
	}
	if err != nil {
		return nil, evidence.Corrupt.Faultf("Its manifest is not valid JSON, and is kept as a child.")
	}
	f.Take()
	return m, nil
}

// describe fills the mail columns, so that dates, search and load files treat a chat as they do mail.
func (m *Manifest) describe(meta *evidence.Metadata) {
	from, to := m.addresses()
	meta.EmailFrom = cmp.Or(evidence.FormatAddresses(from), meta.EmailFrom)
	meta.EmailTo = cmp.Or(evidence.FormatAddresses(to), meta.EmailTo)
	if meta.EmailSubject == "" && len(m.Conversations) > 0 {
		meta.EmailSubject = oneLine(m.Conversations[0].Display)
	}
	meta.EmailBodySHA256 = ""
	meta.ChatEvents = int64(len(m.Events))
	// The mail's own date is only when it was written, so a chat whose events have no times is undated.
	meta.Created, meta.Modified, meta.TimeZoneAssumed = m.span()
	meta.EmailSent = meta.Created
}

// linesWithOtherWords returns the lines of body that have a word which transcript lacks.
// Numbers do not count, since each program has its own way to write a time.
func linesWithOtherWords(body, transcript string) string {
	if strings.TrimSpace(body) == strings.TrimSpace(transcript) {
		return ""
	}
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	known := map[string]bool{}
	for word := range strings.FieldsFuncSeq(transcript, notLetter) {
		known[word] = true
	}
	var more strings.Builder
	for line := range strings.Lines(body) {
		for word := range strings.FieldsFuncSeq(line, notLetter) {
			if !known[word] {
				more.WriteString(indent + oneLine(line) + "\n")
				break
			}
		}
	}
	return more.String()
}

// reportFiles gives a row to each file that the manifest refers to, whether or not it is there.
func (m *Manifest) reportFiles(archive *bundle.Bundle, out extract.Output) error {
	files, err := archive.List()
	if err != nil {
		return err
	}
	r := fileReporter{out: out, members: map[string]*bundle.File{}, reported: map[string]bool{}}
	for _, f := range files {
		r.members[f.Name] = f
	}
	for i := range m.Events {
		if err := r.event(&m.Events[i]); err != nil {
			return err
		}
	}
	var pictures []string
	for _, p := range m.Participants {
		pictures = append(pictures, p.Avatar)
	}
	for _, c := range m.Conversations {
		pictures = append(pictures, c.Icon)
	}
	for _, id := range pictures {
		// An avatar is no part of what was said, so one that is absent is no loss.
		if r.members[id] != nil {
			if err := r.member(extract.Child{Path: id, Inline: true}, id); err != nil {
				return err
			}
		}
	}
	return nil
}

type fileReporter struct {
	out      extract.Output
	members  map[string]*bundle.File
	reported map[string]bool
	absences int
}

func (r *fileReporter) event(e *Event) error {
	for _, attachment := range e.Attachments {
		if err := r.member(extract.Child{Path: fileName(cmp.Or(attachment.Display, attachment.ID))}, attachment.ID); err != nil {
			return err
		}
	}
	for _, field := range e.Custom {
		if field.Name == AbsentFile {
			if err := r.absent(fileName(field.Value)); err != nil {
				return err
			}
		}
	}
	return nil
}

func fileName(display string) string {
	return cmp.Or(strings.ReplaceAll(oneLine(display), "/", "_"), "attachment")
}

func (r *fileReporter) member(child extract.Child, id string) error {
	if r.reported[id] {
		return nil
	}
	r.reported[id] = true
	f := r.members[id]
	if f == nil {
		return r.absent(child.Path)
	}
	f.Take()
	child.Locator = fmt.Sprintf("file/%d", len(r.reported))
	return r.out.Child(child, f.Copy)
}

func (r *fileReporter) absent(name string) error {
	r.absences++
	return r.out.Child(extract.Child{Locator: "absent/" + strconv.Itoa(r.absences), Path: name}, func(io.Writer) error {
		return evidence.Partial.Faultf("The chat refers to this file, but the export does not hold it. Ask for it to be collected.")
	})
}

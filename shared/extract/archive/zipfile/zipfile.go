// Package zipfile reads ZIP archives.
package zipfile

import (
	"io"
	"io/fs"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/extract/archive/zipdir"
	"custody/shared/internal/bufpool"
)

// Format returns the ZIP reader.
func Format() extract.Format {
	return extract.Format{Name: "zip", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	_, err := zipdir.Open(in)
	return evidence.Type{MediaType: "application/zip", Kind: evidence.Container}, err == nil
}

func read(in *extract.Input, out extract.Output) error { return ReadExcept(in, out, nil) }

// ReadExcept reads a ZIP without the members, given by their indexes, that another reader has accounted for.
func ReadExcept(in *extract.Input, out extract.Output, taken map[int64]bool) error {
	archive, err := zipdir.Open(in)
	if err != nil {
		return err
	}
	if comment := archive.Comment(); comment != "" {
		out.WriteString(comment + "\n")
	}
	list := member.List{Out: out}
	for m := range archive.Members() {
		if m.Comment != "" {
			out.WriteString(m.Name + ": " + member.Decode(m.Comment, nil) + "\n")
		}
		if m.IsDir() || taken[m.Index] {
			continue
		}
		if err := add(&list, m); err != nil {
			return err
		}
	}
	return list.Outcome(archive.Damage())
}

func add(list *member.List, m *zipdir.Member) error {
	entry := member.Entry{Index: m.Index, Path: strings.TrimRight(m.Name, "/"), Size: m.Size, Modified: m.Modified}
	entry.Created, entry.Accessed = m.Times()
	if m.Encrypted() {
		list.Out.Meta().PasswordProtected = true
	}
	switch {
	case m.Mode == fs.ModeSymlink && m.Size <= maxTarget:
		return list.Refuse(entry, member.NotAFile(m.Mode, target(m)))
	case m.Mode != 0 && m.Size == 0:
		// With bytes it is a file: zip gives its standard input the mode of a pipe.
		return list.Refuse(entry, member.NotAFile(m.Mode, ""))
	case !m.Encrypted():
		return list.Add(entry, func(w io.Writer) error {
			_, err := m.WriteTo(w)
			return err
		})
	}
	// Opened outside write, which a resumed job skips, because the archive's own outcome rests on it.
	r, err := m.Open()
	if err != nil {
		return list.Refuse(entry, err)
	}
	defer r.Close()
	return list.Add(entry, func(w io.Writer) error {
		_, err := bufpool.Copy(w, r)
		return err
	})
}

const maxTarget = 4096

// target returns where a link points, unless that is secret.
func target(m *zipdir.Member) string {
	if m.Encrypted() {
		return ""
	}
	r, err := m.Open()
	if err != nil {
		return ""
	}
	defer r.Close()
	path, _ := io.ReadAll(io.LimitReader(r, maxTarget))
	return string(path)
}

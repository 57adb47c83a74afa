// Package singlefile reads gzip, bzip2, xz and zstd. Each is a container with one child.
package singlefile

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/decompress"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/internal/bufpool"
)

const gzipMagic = "\x1f\x8b\x08"

// Format returns the reader of compressed streams.
func Format() extract.Format {
	return extract.Format{Name: "compressed", Version: 2, Sniff: sniff, Read: read}
}

// An opener returns the decoded stream, and adds what its header says to entry and out.
type opener func(r io.Reader, entry *member.Entry, out extract.Output) (io.Reader, error)

func identify(head []byte) (mediaType string, open opener) {
	switch {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		return "application/gzip", openGzip
	case isBzip2(head):
		return "application/x-bzip2", func(r io.Reader, _ *member.Entry, _ extract.Output) (io.Reader, error) {
			return bzip2.NewReader(r), nil
		}
	case bytes.HasPrefix(head, []byte(decompress.XZMagic)):
		return "application/x-xz", func(r io.Reader, _ *member.Entry, _ extract.Output) (io.Reader, error) {
			return decompress.XZ(r), nil
		}
	case isZstd(head):
		return "application/zstd", func(r io.Reader, _ *member.Entry, _ extract.Output) (io.Reader, error) {
			return decompress.Zstd(r)
		}
	}
	return "", nil
}

// isBzip2 looks as far as the first block, because text can begin with "BZh".
func isBzip2(head []byte) bool {
	const blockMagic, endMagic = "1AY&SY", "\x17\x72\x45\x38\x50\x90"
	return len(head) >= 10 && string(head[:3]) == "BZh" && (string(head[4:10]) == blockMagic || string(head[4:10]) == endMagic)
}

// isZstd looks past skippable frames (RFC 8878 3.1.2), which LZ4 has too.
func isZstd(head []byte) bool {
	for len(head) >= 8 && binary.LittleEndian.Uint32(head)&^15 == 0x184d2a50 {
		head = head[min(8+int64(binary.LittleEndian.Uint32(head[4:])), int64(len(head))):]
	}
	return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd"))
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	mediaType, open := identify(in.Head)
	return evidence.Type{MediaType: mediaType, Kind: evidence.Container}, open != nil
}

func read(in *extract.Input, out extract.Output) error {
	_, open := identify(in.Head)
	entry := member.Entry{Path: innerName(in.Name)}
	data, err := open(bufio.NewReaderSize(in.Stream(), int(min(in.Size, 64<<10))), &entry, out)
	if err != nil {
		return member.Damaged(err)
	}
	list := member.List{Out: out}
	return list.Add(entry, func(w io.Writer) error {
		_, err := bufpool.Copy(w, data)
		return member.Damaged(err)
	})
}

// innerName returns the name that the format's own program gives the result.
func innerName(name string) string {
	suffix := path.Ext(name)
	stem := strings.TrimSuffix(name, suffix)
	switch strings.ToLower(suffix) {
	case ".gz", ".gzip", ".bz2", ".bz", ".xz", ".zst", ".zstd":
		return stem
	case ".tgz", ".tbz", ".tbz2", ".txz", ".tzst":
		return stem + ".tar"
	case ".svgz":
		return stem + ".svg"
	case ".emz":
		return stem + ".emf"
	case ".wmz":
		return stem + ".wmf"
	}
	return name
}

// gzipMembers joins the members of RFC 1952 2.2. Unlike the library it accepts
// the zeros with which tapes and some programs pad the end.
type gzipMembers struct {
	source *bufio.Reader
	member *gzip.Reader
}

func openGzip(r io.Reader, entry *member.Entry, out extract.Output) (io.Reader, error) {
	source := bufio.NewReader(r)
	first, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	first.Multistream(false)
	if first.Name != "" {
		entry.Path = member.Path(headerText(first.Name))
	}
	if first.ModTime.Unix() > 0 {
		entry.Modified = first.ModTime.UTC()
	}
	out.WriteString(headerText(first.Comment))
	return &gzipMembers{source, first}, nil
}

// headerText undoes the library's reading as Latin-1, which few writers use.
func headerText(latin1 string) string {
	var raw []byte
	for _, r := range latin1 {
		raw = append(raw, byte(r))
	}
	return member.Decode(string(raw), nil)
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	for {
		next, err := g.source.Peek(len(gzipMagic))
		switch {
		case len(next) == 0:
			return n, err
		case string(next) == gzipMagic:
			err := g.member.Reset(g.source)
			g.member.Multistream(false)
			return n, member.Damaged(err)
		case next[0] != 0:
			return n, evidence.Corrupt.Faultf("The compressed data is followed by bytes that are not gzip.")
		}
		_, _ = g.source.Discard(1)
	}
}

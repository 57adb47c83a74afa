package threads

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"custody/shared/analysis"
	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

// headers are what a mail says of its place in a conversation.
type headers struct {
	MessageID string `json:",omitempty"`
	// Ancestors has the ids of the mails that it answers, nearest first.
	Ancestors []string `json:",omitempty"`
	// Index is Outlook's conversation index.
	Index []byte `json:",omitempty"`
}

// A conversation index starts with a header block, whose last 16 bytes identify the
// conversation, and each reply adds a child block. See [MS-OXOMSG], PidTagConversationIndex.
const (
	indexHeaderSize = 22
	indexGUIDOffset = 6
	indexChildSize  = 5
	// indexAncestors is how many absent mails may lie between a mail and its parent by index.
	indexAncestors = 8
)

// maxHeaderBytes bounds how much of a stored mail is read to find its headers.
const maxHeaderBytes = 256 << 10

// maxFieldBytes bounds one of its fields.
const maxFieldBytes = 32 << 10

var messageID = regexp.MustCompile(`<[^<>]+>`)

func readHeaders(ctx context.Context, source analysis.Source, r *evidence.Record) (headers, error) {
	fields := map[string]string{"in-reply-to": r.EmailInReplyTo, "references": r.EmailReferences, "thread-index": r.EmailConversationIndex}
	// The first version of the mail reader did not put these in the record.
	unrecorded := strings.HasSuffix(r.Extractor, "/1") && r.EmailInReplyTo+r.EmailReferences+r.EmailConversationIndex == ""
	if unrecorded && r.MediaType == "message/rfc822" && r.Size != nil && r.WrittenOff == "" {
		if err := readStoredFields(ctx, source, r, fields); err != nil {
			return headers{}, fmt.Errorf("reading the headers of %q: %w", r.Path, err)
		}
	}
	references := ids(fields["references"])
	slices.Reverse(references)
	h := headers{Ancestors: slices.Compact(append(ids(fields["in-reply-to"]), references...))}
	if own := ids(r.EmailMessageID); len(own) > 0 {
		h.MessageID = own[0]
	}
	index, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(fields["thread-index"]), ""))
	valid := err == nil && len(index) >= indexHeaderSize && (len(index)-indexHeaderSize)%indexChildSize == 0
	if valid && len(bytes.Trim(index[indexGUIDOffset:indexHeaderSize], "\x00")) > 0 {
		h.Index = index
	}
	return h, nil
}

// ids returns the ids in a field, without their brackets or any space that folding left in them.
func ids(field string) []string {
	var all []string
	for _, id := range messageID.FindAllString(field, -1) {
		id = strings.Join(strings.Fields(id[1:len(id)-1]), "")
		if id != "" {
			all = append(all, id)
		}
	}
	if bare := strings.TrimSpace(field); len(all) == 0 && strings.Contains(bare, "@") && !strings.ContainsAny(bare, " <>") {
		return []string{bare}
	}
	return all
}

// readStoredFields fills in each field that the map names, from the mail's own bytes.
// Package net/mail would give up at the first malformed line.
func readStoredFields(ctx context.Context, source analysis.Source, r *evidence.Record, fields map[string]string) error {
	native, err := source.Content(ctx, r)
	if err != nil {
		return err
	}
	defer native.Close()
	start, err := io.ReadAll(io.LimitReader(charset.NewRawReader(native), maxHeaderBytes))
	if err != nil {
		return err
	}
	if bytes.IndexByte(start, '\n') < 0 {
		start = bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
	}
	var current string
	for line := range bytes.Lines(bytes.TrimLeft(start, "\r\n")) {
		value := strings.TrimRight(string(line), "\r\n")
		if value == "" {
			break
		}
		if value[0] != ' ' && value[0] != '\t' {
			current, value, _ = strings.Cut(value, ":")
			// A rendition keeps under this prefix a transport field that it replaced.
			current = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(current)), "x-custody-original-")
		}
		earlier, wanted := fields[current]
		if wanted && len(earlier) < maxFieldBytes && strings.TrimSpace(earlier) != strings.TrimSpace(value) {
			fields[current] = earlier + value
		}
	}
	return nil
}

// A link is one mail's use of an id. Its distance is one of these, or else says how many mails back the id is.
const (
	ownID          = 0
	conversationID = -1
)

// addLinks files a mail under each id that it has or names. Ids of absent mails join groups too.
func (r *run) addLinks(rank int64, h headers) (err error) {
	add := func(id string, distance int) {
		value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(rank)), uint64(distance))
		if err == nil {
			err = r.byID.Add([]byte(id), value)
		}
	}
	for i, id := range h.Ancestors {
		add("id "+id, i+1)
	}
	if h.MessageID != "" {
		add("id "+h.MessageID, ownID)
	}
	if h.Index != nil {
		add("conversation "+string(h.Index[indexGUIDOffset:indexHeaderSize]), conversationID)
		for back := 1; back <= indexAncestors && len(h.Index)-back*indexChildSize >= indexHeaderSize; back++ {
			add("index "+string(h.Index[:len(h.Index)-back*indexChildSize]), back)
		}
		add("index "+string(h.Index), ownID)
	}
	return err
}

// linkByHeaders joins the mails that share an id, and gives each the nearest parent that
// it names. A parent is always the earlier mail, so ids that form a cycle do no harm.
func (r *run) linkByHeaders(ctx context.Context) error {
	var id string
	var previous, holder int64
	for pair, err := range r.byID.Drain(ctx) {
		if err != nil {
			return err
		}
		// The links of one id keep the order of their ranks.
		rank := int64(binary.BigEndian.Uint64(pair.Value))
		distance := int64(binary.BigEndian.Uint64(pair.Value[8:]))
		if string(pair.Key) == id {
			r.nodes.join(previous, rank)
		} else {
			id = string(pair.Key)
			holder = 0
		}
		previous = rank
		if holder != 0 && holder != rank {
			r.nodes.update(rank, func(n *node) {
				if distance == ownID {
					n.Twin = max(n.Twin, holder)
				} else if n.Parent == 0 || distance < n.Distance {
					n.Parent = holder
					n.Distance = distance
				}
			})
		}
		if distance == ownID {
			holder = rank
		}
	}
	return nil
}

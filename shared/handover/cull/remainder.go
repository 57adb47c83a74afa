package cull

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
)

const (
	// maxText bounds how much of one mail's text is held to be compared.
	maxText = 1 << 20
	// textsAtOnce hides the latency of a stack's bucket.
	textsAtOnce = 16
)

// token matches a link or else a word. Outlook puts brackets round the links that it spells out.
var token = regexp.MustCompile(`(?i:\b(?:https?|ftp|file|mailto|tel|notes|cid):|\\\\)[^\s<>\[\]"]+|[\pL\pN\pM]+`)

// readRemainders returns the remainder of each mail that has fields.
func readRemainders(ctx context.Context, m *matter.Matter, records []*evidence.Record) (map[evidence.ItemID]evidence.Digest, error) {
	var mu sync.Mutex
	remainders := map[evidence.ItemID]evidence.Digest{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(textsAtOnce)
	for _, r := range records {
		if hasMailFields(r) {
			group.Go(func() error {
				digest, err := readRemainder(ctx, m, r)
				mu.Lock()
				defer mu.Unlock()
				remainders[r.ItemID] = digest
				return err
			})
		}
	}
	return remainders, group.Wait()
}

// readRemainder returns a digest of what a mail's text says besides its body, which
// is all that EmailBodySHA256 covers. A text that cannot be compared word by word
// stands for itself, and so matches only its exact copies.
func readRemainder(ctx context.Context, m *matter.Matter, r *evidence.Record) (evidence.Digest, error) {
	file, err := m.Text(ctx, r)
	if errors.Is(err, store.ErrNotFound) {
		// A report works on a damaged matter too. Writing the volume names the loss.
		return r.TextSHA256, nil
	}
	var text []byte
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxText+1))
	}
	if err != nil {
		return "", fmt.Errorf("reading the text of %q: %w", r.Path, err)
	}
	if len(text) > maxText || evidence.SumSHA256(text) != r.TextSHA256 {
		return r.TextSHA256, nil
	}
	_, text, _ = bytes.Cut(text, []byte("\n\n"))
	return sum(remainder(cutBody(text, r.EmailBodySHA256))...), nil
}

// cutBody divides what follows the header block at the end of the line where the
// body ends. If no lines have the body's digest, all of the text is rest.
func cutBody(text []byte, digest evidence.Digest) (body, rest []byte) {
	// A record's digests have been validated.
	want, _ := hex.DecodeString(string(digest))
	hash, got, end := sha256.New(), make([]byte, 0, sha256.Size), 0
	for line := range bytes.Lines(text) {
		if bytes.Equal(hash.Sum(got), want) {
			break
		}
		for dense := range bytes.FieldsFuncSeq(line, unicode.IsSpace) {
			hash.Write(dense)
		}
		end += len(line)
	}
	if !bytes.Equal(hash.Sum(got), want) {
		end = 0
	}
	return text[:end], text[end:]
}

// remainder lists the links and words of rest that the body lacks, each where it
// first comes. The bytes of rest would not do: Outlook replaces the sender's plain
// text with its own, which has the same links in another layout.
func remainder(body, rest []byte) (added []string) {
	if len(bytes.TrimSpace(rest)) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, t := range tokens(body) {
		seen[t] = true
	}
	for _, t := range tokens(rest) {
		// Outlook writes a cid where a picture was, and pictures are compared as children.
		if !seen[t] && !strings.HasPrefix(t, "cid:") {
			seen[t], added = true, append(added, t)
		}
	}
	return added
}

// tokens gives words in lower case. A link keeps its case, on which a short one depends.
func tokens(text []byte) []string {
	all := token.FindAllString(string(text), -1)
	for i, t := range all {
		if strings.ContainsAny(t, `:\`) {
			all[i] = strings.TrimRight(t, `/.,;:!?)'`)
		} else {
			all[i] = strings.ToLower(t)
		}
	}
	return all
}

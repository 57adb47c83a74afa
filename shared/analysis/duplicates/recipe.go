// Package duplicates is the analysis that says which families are copies of each other.
package duplicates

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/analysis"
	"custody/shared/evidence"
)

// Recipe is the version of the way that duplicates are recognised, which
// docs/expert/methods.md publishes.
const Recipe = "custody-dedupe/1"

// An Analysis fills in analysis.Duplicates. It must be given a family's opened
// containers too, since they are part of what makes two families alike.
type Analysis struct{ Source analysis.Source }

// Apply implements analysis.Analysis.
func (a Analysis) Apply(ctx context.Context, families analysis.Families) analysis.Families {
	return analysis.Sequence(func(emit func(*analysis.Family) error) error {
		return analysis.Each(ctx, families, a.readRemainder, func(f *analysis.Family, remainders []evidence.Digest) error {
			if len(f.Documents) > 0 {
				fingerprint(f.Documents, remainders)
			}
			return emit(f)
		})
	})
}

// A node is a document in its family's tree.
type node struct {
	*analysis.Document
	remainder, identity evidence.Digest
	children            []*node
}

// fingerprint sets the head's DuplicateKey, and each document's Rank.
func fingerprint(documents []*analysis.Document, remainders []evidence.Digest) {
	nodes := make([]node, len(documents))
	readable := true
	for i, d := range documents {
		nodes[i] = node{Document: d, remainder: remainders[i]}
		if d.Parent >= 0 {
			nodes[d.Parent].children = append(nodes[d.Parent].children, &nodes[i])
		}
		readable = readable && !unreadable(d.Record)
	}
	head := &nodes[0]
	head.identify(readable)
	head.rank(0)
	head.DuplicateKey = head.identity
	if head.Record.SHA256 == "" {
		head.DuplicateKey = analysis.Sum(Recipe, "item", string(head.Record.ItemID))
	}
}

// unreadable reports whether a failure may have hidden what sets r apart.
func unreadable(r *evidence.Record) bool {
	switch r.Exception {
	case evidence.Empty, evidence.NeedsOCR, evidence.Unsupported:
		return r.SHA256 == "" || r.Kind == evidence.Email
	}
	return r.Status != evidence.Extracted
}

// Outcome is part of every identity, so that a copy which failed never stands in
// for one that was read.
func Outcome(r *evidence.Record) string {
	if r.Status == evidence.Extracted {
		return ""
	}
	return cmp.Or(string(r.Exception), string(r.Status))
}

// hasMailFields reports whether r has enough to be compared by its fields. Without
// a time, two drafts of one text would pass for one message.
func hasMailFields(r *evidence.Record) bool {
	return r.Kind == evidence.Email && !r.EmailSent.IsZero() && r.EmailBodySHA256 != "" && r.TextSHA256 != ""
}

// identify sets the identity of n and its descendants, and sorts children by it.
func (n *node) identify(mailByFields bool) {
	for _, child := range n.children {
		child.identify(mailByFields)
	}
	slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Compare(a.identity, b.identity) })

	r := n.Record
	fields := []string{Recipe, "file", string(r.SHA256), Outcome(r)}
	if mailByFields && hasMailFields(r) {
		fields = []string{Recipe, "mail", r.EmailSent.UTC().Format(time.RFC3339)}
		for _, column := range [...]string{r.EmailFrom, r.EmailTo, r.EmailCc, r.EmailBcc} {
			list := addresses(column)
			fields = append(append(fields, strconv.Itoa(len(list))), list...)
		}
		fields = append(fields, strings.Join(strings.Fields(r.EmailSubject), " "), string(r.EmailBodySHA256), string(n.remainder))
	}
	for _, child := range n.children {
		fields = append(fields, string(child.identity))
	}
	n.identity = analysis.Sum(fields...)
}

// rank numbers n and its descendants from next, and returns the next unused number.
func (n *node) rank(next int) int {
	n.Rank = next
	next++
	for _, child := range n.children {
		next = child.rank(next)
	}
	return next
}

// addresses drops display names, which each mailbox spells in its own way.
func addresses(column string) []string {
	var list []string
	for _, a := range evidence.ParseAddresses(column) {
		list = append(list, strings.ToLower(cmp.Or(a.Email, a.Name)))
	}
	slices.Sort(list)
	return slices.Compact(list)
}

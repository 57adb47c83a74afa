package threads

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"custody/shared/evidence"
)

const (
	// headerBytes is how far above a quoted body its sender is looked for.
	headerBytes = 1500
	// A body of longBody words or more is not found in another by chance.
	longBody = 20
	// maxRestLines bounds the searches that one comparison makes.
	maxRestLines = 500
)

// findCovers compares each mail with its parent and its twin. Then it makes every
// covered mail name an inclusive one: what holds its cover holds it too.
func (r *run) findCovers(ctx context.Context) error {
	for rank := int64(1); rank <= r.nodes.count && ctx.Err() == nil; rank++ {
		n := r.nodes.get(rank)
		for _, candidate := range []int64{n.Twin, n.Parent} {
			if candidate == 0 {
				continue
			}
			c := r.nodes.get(candidate)
			if c.Cover != 0 || c.Reason >= draft || c.Length > n.Length {
				continue
			}
			earlier, err := r.contents.Get(c.Content)
			if err != nil {
				return err
			}
			later, err := r.contents.Get(n.Content)
			if err != nil {
				return err
			}
			answers := candidate == n.Parent && n.Distance > 0
			if answers || later.repeats(earlier) || later.quotesWhole(earlier) {
				r.tryCover(candidate, earlier, rank, later)
			}
		}
	}
	for rank := r.nodes.count; rank >= 1; rank-- {
		if cover := r.nodes.get(rank).Cover; cover != 0 {
			if further := r.nodes.get(cover).Cover; further != 0 {
				r.nodes.update(rank, func(n *node) { n.Cover = further })
			}
		}
	}
	return ctx.Err()
}

// tryCover is the only place where a mail is found not to be inclusive.
func (r *run) tryCover(earlierRank int64, earlier *content, laterRank int64, later *content) {
	if earlier.Reason >= draft || !later.holdsWords(earlier) {
		return
	}
	r.nodes.update(earlierRank, func(n *node) {
		if !later.holdsAttachments(earlier) {
			n.Reason = attachment
		} else if n.Cover == 0 {
			n.Cover = laterRank
		}
	})
}

// holdsWords reports whether c has all that another mail says. The body must be one
// unbroken run, since an inserted "not" would pass any test that allows gaps.
func (c *content) holdsWords(other *content) bool {
	if !strings.Contains(c.Body, other.Body) || len(other.Rest) > maxRestLines {
		return false
	}
	if !strings.Contains(c.Subject, other.Subject) && !strings.Contains(c.Body, other.Subject) {
		return false
	}
	rest := strings.ReplaceAll(strings.Join(c.Rest, ""), "  ", " ")
	for _, line := range other.Rest {
		if !strings.Contains(rest, line) && !strings.Contains(c.Body, line) {
			return false
		}
	}
	return true
}

func (c *content) holdsAttachments(other *content) bool {
	for _, digest := range other.Attachments {
		if _, found := slices.BinarySearch(c.Attachments, digest); !found {
			return false
		}
	}
	return true
}

// repeats reports whether c is another copy of a mail, as from a second mailbox.
func (c *content) repeats(other *content) bool {
	return c.Sent == other.Sent && other.Reason < draft && strings.Contains(c.Body, other.Body) && sameSender(c.From, other.From)
}

func sameSender(a, b string) bool {
	return slices.EqualFunc(evidence.ParseAddresses(a), evidence.ParseAddresses(b), func(a, b evidence.Address) bool {
		return strings.EqualFold(a.Email, b.Email) && (a.Email != "" || a.Name == b.Name)
	})
}

// quotesWhole reports whether c's text alone shows that it quotes all of another mail's
// body. "Yes" turns up by chance, and so does a firm's disclaimer, so the quotation
// must name the sender, unless it is long and has quote marks.
func (c *content) quotesWhole(other *content) bool {
	if !c.IsReply || strings.TrimSpace(other.Body) == "" {
		return false
	}
	at := strings.LastIndex(c.Body, other.Body)
	if at < 0 {
		return false
	}
	if namesSender(c.Body[max(0, at-headerBytes):at], other.From) {
		return true
	}
	return strings.Count(other.Body, " ") > longBody && len(c.Quotes) > 0 && c.Quotes[0].Marked
}

// namesSender reports whether text has every word of the sender's name, or of the first
// part of the address, in any order.
func namesSender(text, from string) bool {
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	present := words(text)
	for _, address := range evidence.ParseAddresses(from) {
		mailbox, _, _ := strings.Cut(address.Email, "@")
		for _, name := range [][]string{words(address.Name), words(mailbox)} {
			if len(name) > 0 && !slices.ContainsFunc(name, func(word string) bool { return !slices.Contains(present, word) }) {
				return true
			}
		}
	}
	return false
}

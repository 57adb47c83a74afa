package threads

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"iter"
	"slices"
	"strings"
)

const (
	// recentMails is how many earlier mails of a subject are tried as a whole.
	recentMails = 8
	// A shingle is this many words in a row.
	shingleWords = 6
	// maxShingles bounds each of the two generations of a subject's shingles.
	maxShingles = 1 << 15
	// maxQuoteTries bounds how many mails are read to check one mail's quotations.
	maxQuoteTries = 3
)

// A subjectGroup remembers the latest mails of one subject.
type subjectGroup struct {
	recent []rankedContent
	// writers says who last wrote each shingle. When it is full it becomes older, and older is dropped.
	writers, older map[uint64]int64
}

type rankedContent struct {
	rank int64
	*content
}

// linkByText finds a parent for each mail whose headers name none that is here. A
// shared subject is not enough: one mail must quote the other.
func (r *run) linkByText(ctx context.Context) error {
	var subject string
	var group *subjectGroup
	// waiting is the subject's first mail, which is read only if a second comes.
	var waiting []int64
	for pair, err := range r.bySubject.Drain(ctx) {
		if err != nil {
			return err
		}
		rank := int64(binary.BigEndian.Uint64(pair.Value))
		if string(pair.Key) != subject {
			subject = string(pair.Key)
			group = new(subjectGroup)
			waiting = append(waiting[:0], rank)
			continue
		}
		for _, rank := range append(waiting, rank) {
			if err := r.addToSubject(group, rank); err != nil {
				return err
			}
		}
		waiting = waiting[:0]
	}
	return nil
}

func (r *run) addToSubject(group *subjectGroup, rank int64) error {
	n := r.nodes.get(rank)
	c, err := r.contents.Get(n.Content)
	if err != nil {
		return err
	}
	defer group.remember(rank, c)
	var parent int64
	if n.Parent == 0 {
		if parent, err = r.findQuoted(group, c); err != nil {
			return err
		}
	}
	for _, earlier := range slices.Backward(group.recent) {
		switch {
		case c.repeats(earlier.content):
		case n.Parent == 0 && c.quotesWhole(earlier.content):
			parent = max(parent, earlier.rank)
		default:
			continue
		}
		r.nodes.join(earlier.rank, rank)
		r.tryCover(earlier.rank, earlier.content, rank, c)
	}
	if parent != 0 {
		r.nodes.join(parent, rank)
		r.nodes.update(rank, func(n *node) { n.Parent = parent })
	}
	return nil
}

// findQuoted returns the mail from which c's first recognised quotation is taken, or 0.
func (r *run) findQuoted(group *subjectGroup, c *content) (int64, error) {
	var tried []int64
	for _, q := range c.Quotes {
		for shingle := range shingles(q.Words) {
			writer := max(group.writers[shingle], group.older[shingle])
			if writer == 0 || slices.Contains(tried, writer) {
				continue
			}
			if q.Marked {
				return writer, nil
			}
			// All that follows a quoted header counts as quoted, even a disclaimer that every mail has.
			earlier, err := r.contents.Get(r.nodes.get(writer).Content)
			if err != nil {
				return 0, err
			}
			if namesSender(c.Body, earlier.From) {
				return writer, nil
			}
			tried = append(tried, writer)
			if len(tried) == maxQuoteTries {
				return 0, nil
			}
		}
	}
	return 0, nil
}

func (g *subjectGroup) remember(rank int64, c *content) {
	if len(g.recent) == recentMails {
		g.recent = slices.Delete(g.recent, 0, 1)
	}
	g.recent = append(g.recent, rankedContent{rank, c})
	if g.writers == nil || len(g.writers) >= maxShingles {
		g.older = g.writers
		g.writers = map[uint64]int64{}
	}
	for shingle := range shingles(c.Own) {
		g.writers[shingle] = rank
	}
}

// shingles yields a hash of each run of shingleWords words.
func shingles(run string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		words := strings.Fields(run)
		hash := fnv.New64a()
		var buffer []byte
		for i := 0; i+shingleWords <= len(words); i++ {
			buffer = buffer[:0]
			for _, word := range words[i : i+shingleWords] {
				buffer = append(append(buffer, word...), ' ')
			}
			hash.Reset()
			hash.Write(buffer)
			if !yield(hash.Sum64()) {
				return
			}
		}
	}
}

package search

import (
	"bufio"
	"context"
	"io"
	"strings"

	"custody/shared/analysis"
	"custody/shared/analysis/search/query"
	"custody/shared/evidence"
)

const (
	// maxHitsShown is how many of a document's hits get an excerpt.
	maxHitsShown = 10
	// margin is how many bytes are shown on each side of a hit.
	margin = 60
	// maxHitBytes cuts a phrase whose words have a great deal of punctuation between them.
	maxHitBytes = 1000
)

// Excerpts returns the first hits in a document, each in [[double brackets]] among the
// words around it, and the number of further hits. Hits that are close share an excerpt.
func Excerpts(ctx context.Context, source analysis.Source, r *evidence.Record, locator *query.Locator) (
	excerpts []string, more int64, err error,
) {
	var places []query.Place
	err = analysis.ReadText(ctx, source, r, func(text io.Reader) (err error) {
		places, more, err = locator.Locate(text, maxHitsShown)
		return err
	})
	if err != nil || len(places) == 0 {
		return nil, 0, err
	}
	more -= int64(len(places))
	err = analysis.ReadText(ctx, source, r, func(text io.Reader) error {
		c := &cutter{text: bufio.NewReader(text)}
		for len(places) > 0 {
			var excerpt string
			excerpt, places = c.cut(places)
			excerpts = append(excerpts, excerpt)
		}
		return c.err
	})
	return excerpts, more, err
}

// A cutter reads parts of a text in order. It keeps its first error.
type cutter struct {
	text   *bufio.Reader
	offset int64
	err    error
}

// read returns the text from start to end, less any that has been read already.
func (c *cutter) read(start, end int64) string {
	var part strings.Builder
	c.copyUntil(io.Discard, start)
	c.copyUntil(&part, end)
	return part.String()
}

func (c *cutter) copyUntil(w io.Writer, end int64) {
	n, err := io.Copy(w, io.LimitReader(c.text, end-c.offset))
	c.offset += n
	if c.err == nil {
		c.err = err
	}
}

// cut returns the excerpt for the first place and those close after it, and the places that remain.
func (c *cutter) cut(places []query.Place) (excerpt string, rest []query.Place) {
	start := places[0].Start - margin
	excerpt = c.read(start, places[0].Start)
	if start > 0 {
		_, afterWord, found := strings.Cut(excerpt, " ")
		if found {
			excerpt = afterWord
		}
		excerpt = "… " + excerpt
	}
	for len(places) > 0 && places[0].Start-c.offset <= 2*margin {
		hit := places[0]
		places = places[1:]
		excerpt += c.read(c.offset, hit.Start)
		if words := c.read(hit.Start, min(hit.End, hit.Start+maxHitBytes)); words != "" {
			excerpt += "[[" + words + "]]"
		}
	}
	after := c.read(c.offset, c.offset+margin)
	if len(after) == margin {
		if space := strings.LastIndexAny(after, " \n"); space >= 0 {
			after = after[:space]
		}
		after += " …"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(excerpt+after, "")), " "), places
}

package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"custody/shared/proof/census"
)

// A Chain leads from a received file down to one document of a production.
type Chain struct {
	// File is the document's native, or else its first file.
	File census.File
	// Lines begins with the received file, and ends with the document.
	Lines []census.Line
	// InEarlier is set if the earlier proof has the document's line with the same commitment.
	InEarlier bool
	// Changed is set if it has that line, as received, with another commitment.
	Changed bool
}

// hasPage reports whether a Bates number is that of a page of the file's document.
func hasPage(file *census.File, bates string) bool {
	prefix, page, ok := splitBates(bates)
	firstPrefix, first, _ := splitBates(file.BegBates)
	_, last, _ := splitBates(file.EndBates)
	return ok && strings.EqualFold(prefix, firstPrefix) && first <= page && page <= last
}

// splitBates leaves out the suffix, such as ".001", of a page that a replacement added.
func splitBates(bates string) (prefix string, page int64, ok bool) {
	stem, _, _ := strings.Cut(strings.TrimSpace(bates), ".")
	prefix = strings.TrimRight(stem, "0123456789")
	page, err := strconv.ParseInt(stem[len(prefix):], 10, 64)
	return prefix, page, err == nil
}

// trace follows a document's parents in a census that has been found sound.
func (c *checker) trace() (*Chain, error) {
	if c.traced == nil {
		return nil, fmt.Errorf("the production is sound, but it has no page %q", c.Bates)
	}
	chain := &Chain{File: *c.traced}
	for token := c.traced.Token; token != ""; {
		t, err := c.lookUp(token)
		if err != nil {
			return nil, err
		}
		if len(chain.Lines) == 0 {
			chain.InEarlier = t.earlier.Commitment == t.line.Commitment
			chain.Changed = !chain.InEarlier && t.earlier.Token != "" && t.earlier.Disposition.Received()
		}
		chain.Lines = append(chain.Lines, t.line)
		token = t.line.Parent
	}
	slices.Reverse(chain.Lines)
	return chain, nil
}

// lookUp reads the sorted facts from the start. A chain is only a few lines long.
func (c *checker) lookUp(token census.Token) (tally, error) {
	var t tally
	for pair, err := range c.byToken.Sorted() {
		if err != nil {
			return t, err
		}
		found, kind := splitKey(pair.Key)
		if found > token {
			break
		}
		if found == token && kind <= earlierFact {
			if err := c.take(&t, kind, pair.Value); err != nil {
				return t, err
			}
		}
	}
	return t, nil
}

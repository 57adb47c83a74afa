package htmltext

import (
	"strconv"
	"strings"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/tagscan"
)

// maxLists is how deep lists may nest and still be numbered.
const maxLists = 1000

// A list is an open ol or ul element.
type list struct {
	// style is as in the type attribute: '1', 'a', 'A', 'i' or 'I'. It is 0 for no numbers.
	style      byte
	next, step int
}

func (c *Converter) openList(ordered bool) {
	l := list{next: 1, step: 1}
	if ordered {
		l.style = c.listStyle('1')
	}
	start, err := strconv.ParseInt(strings.TrimSpace(string(c.scanner.Attribute("start"))), 10, 32)
	if err == nil {
		l.next = int(start)
	}
	if c.scanner.HasAttribute("reversed") {
		l.step = -1
		if err != nil {
			// The first number is the count of items, which a stream does not know yet.
			l.style = 0
		}
	}
	if len(c.lists) < maxLists {
		c.lists = append(c.lists, l)
	}
}

func (c *Converter) closeList() {
	c.writeLabel()
	c.lists = c.lists[:max(len(c.lists)-1, 0)]
}

// listStyle returns the style of numbers that the current tag asks for.
func (c *Converter) listStyle(inherited byte) byte {
	for word := range strings.FieldsSeq(c.declaration("list-style-type", "list-style")) {
		switch word {
		case "decimal":
			return '1'
		case "lower-alpha", "lower-latin":
			return 'a'
		case "upper-alpha", "upper-latin":
			return 'A'
		case "lower-roman":
			return 'i'
		case "upper-roman":
			return 'I'
		case "none", "disc", "circle", "square":
			return 0
		}
	}
	if style := c.scanner.Attribute("type"); len(style) == 1 && strings.IndexByte("1aAiI", style[0]) >= 0 {
		return style[0]
	}
	return inherited
}

// openItem works out an item's number. That waits for the item's first text, so
// that a paragraph inside the item does not come between them.
func (c *Converter) openItem() {
	c.writeLabel()
	c.text.Break(tagscan.Line)
	if len(c.lists) == 0 || c.lists[len(c.lists)-1].style == 0 {
		return
	}
	l := &c.lists[len(c.lists)-1]
	if value, err := strconv.ParseInt(string(c.scanner.Attribute("value")), 10, 32); err == nil {
		l.next = int(value)
	}
	if style := c.listStyle(l.style); style != 0 {
		c.label = styleOfFirst(style).Format(l.next) + "."
	}
	l.next += l.step
}

func (c *Converter) writeLabel() {
	if c.label != "" {
		c.text.Add([]byte(c.label), false)
		c.text.Break(tagscan.Space)
		c.label = ""
	}
}

// styleOfFirst returns the style whose first number is this: '1', 'a', 'A', 'i' or 'I'.
func styleOfFirst(first byte) numbering.Style {
	switch first {
	case 'a':
		return numbering.LowerAlphabetic
	case 'A':
		return numbering.UpperAlphabetic
	case 'i':
		return numbering.LowerRoman
	case 'I':
		return numbering.UpperRoman
	}
	return numbering.Decimal
}

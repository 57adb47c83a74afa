package ooxml

import (
	"cmp"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/xmlscan"
)

// unset stands for a list or level that a style or paragraph does not name.
const unset = -1

// wordLists holds the numbering part of a Word document (ECMA-376 Part 1, 17.9).
type wordLists struct {
	abstracts map[int]*abstractNum
	nums      map[int]*num
}

type abstractNum struct {
	levels [numbering.Levels]numbering.Level
	// styles names the paragraph style that is tied to each level.
	styles [numbering.Levels]string
	// numStyleLink names a style whose list holds the real definition.
	numStyleLink string
}

// A num is one use of an abstractNum, with its own changes.
type num struct {
	abstractID     int
	levelOverrides map[int]numbering.Level
	startOverrides map[int]int
	// list and abstract are worked out at the first paragraph, when the styles have been read too.
	list     *numbering.List
	abstract *abstractNum
}

func (r *reader) readNumbering(s *xmlscan.Scanner) {
	r.lists = wordLists{abstracts: map[int]*abstractNum{}, nums: map[int]*num{}}
	for s.NextStart() {
		switch {
		case len(r.lists.abstracts)+len(r.lists.nums) >= maxList:
			r.Damage("The document defines more than %d lists, and the rest have no numbers.", maxList)
			return
		case s.Is("abstractNum"):
			id := s.Int("abstractNumId", unset)
			r.lists.abstracts[id] = readAbstractNum(s)
		case s.Is("num"):
			id := s.Int("numId", 0)
			r.lists.nums[id] = readNum(s)
		}
	}
}

func isLevel(level int) bool { return level >= 0 && level < numbering.Levels }

func readAbstractNum(s *xmlscan.Scanner) *abstractNum {
	abstract := &abstractNum{}
	for depth := s.Depth; s.Inside(depth); {
		if s.Is("numStyleLink") {
			abstract.numStyleLink = string(s.Attr("val"))
		} else if s.Is("lvl") {
			if level := s.Int("ilvl", 0); isLevel(level) {
				abstract.levels[level], abstract.styles[level] = readLevel(s, level)
			}
		}
	}
	return abstract
}

func readNum(s *xmlscan.Scanner) *num {
	n := &num{abstractID: unset, levelOverrides: map[int]numbering.Level{}, startOverrides: map[int]int{}}
	level := 0
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("abstractNumId"):
			n.abstractID = s.Int("val", unset)
		case s.Is("lvlOverride"):
			level = s.Int("ilvl", 0)
		case s.Is("startOverride") && isLevel(level):
			n.startOverrides[level] = s.Int("val", 0)
		case s.Is("lvl") && isLevel(level):
			n.levelOverrides[level], _ = readLevel(s, level)
		}
	}
	return n
}

// readLevel reads a lvl element, 17.9.6.
func readLevel(s *xmlscan.Scanner, index int) (level numbering.Level, paragraphStyle string) {
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("start"):
			level.Start = s.Int("val", 0)
		case s.Is("numFmt") && s.Attr("format") != nil:
			level.Style = numbering.Style(s.Attr("format"))
		case s.Is("numFmt") && level.Style == "": // After a custom format comes a stand-in for older versions.
			level.Style = numbering.Style(s.Attr("val"))
		case s.Is("isLgl"):
			level.Legal = s.Bool("val", true)
		case s.Is("lvlRestart"):
			level.KeepsCounting = index - s.Int("val", index)
		case s.Is("pStyle"):
			paragraphStyle = string(s.Attr("val"))
		case s.Is("lvlText"):
			level.Pattern = string(s.Attr("val"))
			for i := range numbering.Levels - 1 {
				level.Pattern = strings.ReplaceAll(level.Pattern, "%"+strconv.Itoa(i+1), numbering.Placeholder(i))
			}
		}
	}
	return level, paragraphStyle
}

// numOf returns the list with this id, ready for counting, or nil.
func (r *reader) numOf(id int) *num {
	n := r.lists.nums[id]
	if n == nil || n.list != nil {
		return n
	}
	abstractID := n.abstractID
	if own := r.lists.abstracts[abstractID]; own != nil && own.numStyleLink != "" {
		if linked := r.lists.nums[r.styles.resolve(own.numStyleLink).numID]; linked != nil {
			abstractID = linked.abstractID
		}
	}
	n.abstract = r.lists.abstracts[abstractID]
	if n.abstract == nil {
		n.abstract = &abstractNum{}
	}
	n.list = &numbering.List{Levels: n.abstract.levels, Sequence: abstractID}
	for index, level := range n.levelOverrides {
		n.list.Levels[index] = level
	}
	for index, start := range n.startOverrides {
		n.list.Levels[index].Start = start
		n.list.Restarts[index] = true
	}
	return n
}

// wordNotes numbers the footnotes, or the endnotes, in the order of their references in the body.
// A section's settings come at its end, so its references wait until then.
type wordNotes struct {
	// usual applies in a section that has no settings of its own.
	usual   numbering.Notes
	section numbering.Notes
	waiting []int
	counter numbering.NoteCounter
	// labels holds each note's number, by its id.
	labels map[int]string
	// omitted says why a number was left out.
	omitted error
}

func newWordNotes(style numbering.Style) wordNotes {
	usual := numbering.Notes{Style: style}
	return wordNotes{usual: usual, section: usual, labels: map[int]string{}}
}

func (n *wordNotes) addReference(s *xmlscan.Scanner) {
	id := s.Int("id", unset)
	if _, seen := n.labels[id]; seen || s.Bool("customMarkFollows", false) {
		return
	}
	if len(n.labels) == maxList {
		n.omitted = evidence.Partial.Faultf("It has more than %d notes, and the numbers of the rest were left out.", maxList)
		return
	}
	n.labels[id] = ""
	n.waiting = append(n.waiting, id)
}

// readSettings reads a section's footnotePr or endnotePr, 17.11.11 and 17.11.5.
func (n *wordNotes) readSettings(s *xmlscan.Scanner) {
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("numFmt"):
			n.section.Style = numbering.Style(s.Attr("val"))
		case s.Is("numStart"):
			n.section.Start = s.Int("val", 1)
		case s.Is("numRestart") && string(s.Attr("val")) == "eachSect":
			n.section.Restart = numbering.EachSection
		case s.Is("numRestart") && string(s.Attr("val")) == "eachPage":
			n.section.Restart = numbering.EachPage
		}
	}
}

func (n *wordNotes) endSection() {
	for _, id := range n.waiting {
		label, err := n.counter.Next(n.section)
		n.labels[id] = label
		n.omitted = cmp.Or(n.omitted, err)
	}
	n.waiting = n.waiting[:0]
	n.counter.EndSection()
	n.section = n.usual
}

func (r *reader) endSection() {
	r.footnotes.endSection()
	r.endnotes.endSection()
}

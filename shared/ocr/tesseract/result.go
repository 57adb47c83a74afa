package tesseract

import (
	"errors"
	"image"
	"iter"
	"strconv"
	"strings"
	"unicode"

	"custody/shared/evidence"
)

// A Result is what was recognised in one picture.
type Result struct {
	// Lines are in reading order, and none is empty.
	Lines []Line
	// Turn is how far the picture must be turned clockwise for the text to be upright.
	Turn int
}

// A Line is a line of text.
type Line struct {
	Words []Word
	// Paragraph counts from 0, and is the same for the lines of one paragraph.
	Paragraph int
}

// A Word is a run of characters without a space.
type Word struct {
	Text string
	// Box is in the coordinates of the picture as it was given, whatever the turn.
	Box image.Rectangle
	// Confidence is from 0 to 100.
	Confidence int
}

// Text returns the line's words with a space between them.
func (l Line) Text() string {
	words := make([]string, len(l.Words))
	for i, word := range l.Words {
		words[i] = word.Text
	}
	return strings.Join(words, " ")
}

// Text returns the lines, each ended by LF, with an empty one between paragraphs.
func (r *Result) Text() string {
	var text strings.Builder
	for i, line := range r.Lines {
		if i > 0 && line.Paragraph != r.Lines[i-1].Paragraph {
			text.WriteByte('\n')
		}
		text.WriteString(line.Text() + "\n")
	}
	return text.String()
}

// Words yields every word in reading order.
func (r *Result) Words() iter.Seq[Word] {
	return func(yield func(Word) bool) {
		for _, line := range r.Lines {
			for _, word := range line.Words {
				if !yield(word) {
					return
				}
			}
		}
	}
}

// Count returns the number of words.
func (r *Result) Count() (count int) {
	for _, line := range r.Lines {
		count += len(line.Words)
	}
	return count
}

// Confidence returns the mean confidence of the words, or 0 if there are none.
func (r *Result) Confidence() int {
	sum := 0
	for word := range r.Words() {
		sum += word.Confidence
	}
	return sum / max(r.Count(), 1)
}

// letters counts a word's letters and digits.
func (w Word) letters() (count int) {
	for _, r := range w.Text {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			count++
		}
	}
	return count
}

// worth counts the letters of the words that Tesseract is fairly sure of. Lone
// letters are left out, since specks and rules read as those at any turn.
func (r *Result) worth() (letters int) {
	const sure = 75
	for word := range r.Words() {
		if n := word.letters(); word.Confidence >= sure && (n > 1 || strings.ContainsFunc(word.Text, isIdeograph)) {
			letters += n
		}
	}
	return letters
}

func isIdeograph(r rune) bool { return unicode.Is(unicode.Han, r) }

// good reports whether no other turn could be much better. Text that is upside
// down reads with a mean confidence of about 40.
func (r *Result) good() bool {
	letters := 0
	for word := range r.Words() {
		letters += word.letters()
	}
	worth := r.worth()
	return worth >= 4 && 3*worth >= 2*letters || worth >= 200 && 3*worth >= letters
}

// Noise reports whether the picture has lines of writing, of which Tesseract could
// make out little. A script that is not among its languages reads so, and so does
// handwriting. The few stray letters that a photograph gives do not count.
func (r *Result) Noise() bool {
	const lineLetters, leastLetters = 15, 40
	letters, inLines := 0, 0
	for _, line := range r.Lines {
		count := 0
		for _, word := range line.Words {
			letters += word.letters()
			// Specks and textures read as one or two letters at a time.
			if word.letters() >= 3 {
				count += word.letters()
			}
		}
		if count >= lineLetters {
			inLines += count
		}
	}
	return inLines >= leastLetters && 5*r.worth() < 2*letters
}

// sideways reports whether most words run down the picture. Tesseract reads such
// lines by turning them anticlockwise, and does not say so.
func (r *Result) sideways() bool {
	balance := 0
	for word := range r.Words() {
		switch {
		case word.letters() < 4:
		case word.Box.Dy() > word.Box.Dx():
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

var errOutput = errors.New("the output of Tesseract is not the table that was asked for")

// parseTSV reads Tesseract's table, which has a row for each page, block,
// paragraph, line and word.
func parseTSV(table string) ([]Line, error) {
	// The columns.
	const (
		level      = 0
		left       = 6
		top        = 7
		width      = 8
		height     = 9
		confidence = 10
		text       = 11
	)
	const paragraphLevel, lineLevel, wordLevel = "3", "4", "5"
	header, rows, _ := strings.Cut(table, "\n")
	if !strings.HasPrefix(header, "level\t") {
		return nil, errOutput
	}
	var lines []Line
	paragraph, newParagraph, newLine := 0, false, true
	for row := range strings.Lines(rows) {
		fields := strings.SplitN(row, "\t", text+1)
		if len(fields) <= text {
			return nil, errOutput
		}
		newParagraph = newParagraph || fields[level] == paragraphLevel
		newLine = newLine || fields[level] == lineLevel
		// Rules and pictures are listed as words of white space.
		word := strings.Join(strings.Fields(evidence.CleanText(fields[text])), "")
		if fields[level] != wordLevel || word == "" {
			continue
		}
		var n [text]int
		for i := left; i <= confidence; i++ {
			whole, _, _ := strings.Cut(fields[i], ".")
			var err error
			if n[i], err = strconv.Atoi(whole); err != nil {
				return nil, errOutput
			}
		}
		if newLine {
			if newParagraph && len(lines) > 0 {
				paragraph++
			}
			lines = append(lines, Line{Paragraph: paragraph})
			newParagraph = false
			newLine = false
		}
		last := &lines[len(lines)-1]
		box := image.Rect(n[left], n[top], n[left]+n[width], n[top]+n[height])
		last.Words = append(last.Words, Word{Text: word, Box: box, Confidence: min(max(n[confidence], 0), 100)})
	}
	return lines, nil
}

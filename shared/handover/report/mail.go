package report

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"custody/shared/evidence"
)

// A month is a year times 12, plus 0 for January.
type month int

func (m month) String() string { return fmt.Sprintf("%s %d", time.Month(m%12+1), int(m/12)) }

// A mailbox counts one custodian's messages, before any is culled.
type mailbox struct {
	Custodian         string
	Messages, Undated int64
	First, Last       month
	// Gaps counts the months without mail between First and Last.
	Gaps  int64
	Years []year

	counts map[month]int64
}

// A year is one line of a mailbox's grid, or a run of years with no mail.
type year struct {
	Label string
	Cells []cell
}

// A cell's Shade is "outside", "gap", or "s1" to "s4" as its share of the busiest month grows.
type cell struct {
	Count int64
	Shade string
}

func (b *Builder) addMail(r *evidence.Record, undated bool) {
	box := b.mail[r.Custodian]
	if box == nil {
		box = &mailbox{Custodian: r.Custodian, counts: map[month]int64{}}
		b.mail[r.Custodian] = box
	}
	box.Messages++
	if undated {
		box.Undated++
		return
	}
	sent := r.EmailSent.In(b.zone)
	box.counts[month(sent.Year()*12+int(sent.Month())-1)]++
}

func (box *mailbox) layOut() {
	months := slices.Sorted(maps.Keys(box.counts))
	if len(months) == 0 {
		return
	}
	box.First, box.Last = months[0], months[len(months)-1]
	box.Gaps = int64(box.Last-box.First) + 1 - int64(len(months))
	busiest := slices.Max(slices.Collect(maps.Values(box.counts)))
	previous := int(box.First/12) - 1
	for _, m := range months {
		number := int(m / 12)
		switch number - previous {
		case 0:
			continue
		case 1:
		case 2:
			box.Years = append(box.Years, year{Label: fmt.Sprint(number - 1)})
		default:
			box.Years = append(box.Years, year{Label: fmt.Sprintf("%d–%d", previous+1, number-1)})
		}
		line := year{Label: fmt.Sprint(number)}
		for i := range month(12) {
			line.Cells = append(line.Cells, box.cell(m-m%12+i, busiest))
		}
		box.Years = append(box.Years, line)
		previous = number
	}
}

func (box *mailbox) cell(m month, busiest int64) cell {
	switch n := box.counts[m]; {
	case m < box.First || m > box.Last:
		return cell{Shade: "outside"}
	case n == 0:
		return cell{Shade: "gap"}
	default:
		return cell{n, fmt.Sprint("s", (4*n+busiest-1)/busiest)}
	}
}

// months yields every month from the first to the last, then the undated messages.
func (box *mailbox) months() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for m := box.First; len(box.counts) > 0 && m <= box.Last; m++ {
			if !yield(fmt.Sprintf("%04d-%02d", int(m/12), int(m%12+1)), box.counts[m]) {
				return
			}
		}
		if box.Undated > 0 {
			yield("undated", box.Undated)
		}
	}
}

package production

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"custody/shared/analysis"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/production/convert"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
)

// copyOwnText writes an item's extracted text, with a mail's time in the zone.
func copyOwnText(ctx context.Context, w io.Writer, m *matter.Matter, item *evidence.Record, zone *time.Location) error {
	return analysis.ReadSecretText(ctx, m, item, func(text io.Reader) error {
		_, err := io.Copy(w, convert.InZone(text, item, zone))
		return err
	})
}

// copyRedactedText writes OCR of the burned pages, which can hold nothing that they do not
// show. A document with no box keeps its own text, as long as its pages show all of that.
func copyRedactedText(
	ctx context.Context, w io.Writer, m *matter.Matter, item *evidence.Record, zone *time.Location,
	set *rules.Set, job *redaction.Job, burned *plan.Plan,
) error {
	if burned.OwnText && burned.Boxes() == 0 && len(burned.Withheld) == 0 && !item.HiddenContent && item.TextSHA256 != "" {
		hit, err := textHasHit(ctx, m, item, set)
		if err != nil {
			return err
		}
		if !hit {
			return copyOwnText(ctx, w, m, item, zone)
		}
	}
	return redaction.Vault{Blobs: m.Derived}.CopyText(ctx, w, job)
}

// textHasHit gives an error for a text that is lost or altered, which must never pass for a miss.
func textHasHit(ctx context.Context, m *matter.Matter, item *evidence.Record, set *rules.Set) (hit bool, err error) {
	err = analysis.ReadSecretText(ctx, m, item, func(text io.Reader) (err error) {
		hit, err = set.Touches(text)
		return err
	})
	return hit && err == nil, err
}

// redactFields covers the hits in a redacted document's metadata. Names has each value's field.
func redactFields(
	ctx context.Context, m *matter.Matter, item *evidence.Record, set *rules.Set, burned *plan.Plan, names, values []string,
) error {
	var descriptive []string
	for i, name := range names {
		values[i] = set.Redact(values[i])
		if !slices.Contains(plan.Fields(), name) {
			continue
		}
		if values[i] != "" && burned.Withholds(name) {
			values[i] = rules.Mark
		}
		descriptive = append(descriptive, values[i])
	}
	err := analysis.ReadSecretText(ctx, m, item, func(text io.Reader) error { return set.Withhold(descriptive, text) })
	if err != nil {
		return err
	}
	for i, name := range names {
		if slices.Contains(plan.Fields(), name) {
			values[i], descriptive = descriptive[0], descriptive[1:]
		}
	}
	return nil
}

// ruleSets reads each rules file once. It is safe for concurrent use.
type ruleSets struct {
	mu   sync.Mutex
	sets map[redaction.RulesID]*rules.Set
}

func (r *ruleSets) get(ctx context.Context, vault redaction.Vault, id redaction.RulesID) (*rules.Set, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if set := r.sets[id]; set != nil {
		return set, nil
	}
	set, err := vault.Rules(ctx, id)
	if err != nil {
		return nil, err
	}
	if r.sets == nil {
		r.sets = map[redaction.RulesID]*rules.Set{}
	}
	r.sets[id] = set
	return set, nil
}

// countBoxes returns how many boxes each rule has that are not rejected, 0 included.
func countBoxes(set *rules.Set, p *plan.Plan) map[string]int {
	counts := map[string]int{}
	for _, rule := range set.Rules {
		counts[rule.ID] = 0
	}
	for _, page := range p.Pages {
		for _, box := range page.Boxes {
			if !box.Rejected {
				counts[box.Rule]++
			}
		}
	}
	return counts
}

// A RuleCount is what one rule covered.
type RuleCount struct{ Boxes, Documents int }

// RuleCounts are by the rule's id.
type RuleCounts map[string]RuleCount

// add counts one document's boxes.
func (c *RuleCounts) add(boxes map[string]int) {
	if *c == nil {
		*c = RuleCounts{}
	}
	for id, count := range boxes {
		(*c)[id] = RuleCount{Boxes: (*c)[id].Boxes + count, Documents: (*c)[id].Documents + min(count, 1)}
	}
}

// write gives every rule a line, so that one which found nothing does not pass unseen.
func (c RuleCounts) write(b *strings.Builder) {
	if len(c) > 0 {
		b.WriteString("\nBoxes by rule:\n")
	}
	for _, id := range slices.Sorted(maps.Keys(c)) {
		found := "none; if you expected some, check the rule"
		if count := c[id]; count.Boxes > 0 {
			found = fmt.Sprintf("%d in %s", count.Boxes, english.Plural(count.Documents, "document", ""))
		}
		fmt.Fprintf(b, "  %s: %s\n", evidence.Printable(id), found)
	}
}

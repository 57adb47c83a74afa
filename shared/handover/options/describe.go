package options

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// filters says in a few words each what the options keep, besides one copy of each family.
func (o *Options) filters() []string {
	var filters []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			filters = append(filters, fmt.Sprintf(format, args...))
		}
	}
	add(o.SystemFiles != "", "no system files")
	add(o.From != "", "from %s", o.From)
	add(o.To != "", "up to %s", o.To)
	add(o.SkipUndated, "no undated families")
	add(len(o.KeepCustodians) > 0, "held by %s", english.WordSeries(o.KeepCustodians, "or"))
	add(len(o.Kinds) > 0, "of the kind %s", english.WordSeries(o.Kinds, "or"))
	if o.Only != nil {
		add(true, "on the list %s", o.Only.Name)
	}
	add(o.SkipInline, "no inline pictures")
	add(len(o.Terms) > 0, "%s", english.Plural(len(o.Terms), "search term", ""))
	add(len(o.Terms) > 0 && o.SkipUnsearchable, "no unsearchable families")
	add(o.InclusiveOnly, "inclusive mail only")
	return filters
}

// Summary says in one line what the options cull, and in which zone.
func (o *Options) Summary() string {
	dedupe := map[Scope]string{
		Global: "duplicates removed", ByCustodian: "duplicates removed within each custodian", None: "duplicates kept",
	}[o.Dedupe]
	return strings.Join(append([]string{dedupe, "times in " + o.TimeZone}, o.filters()...), "; ")
}

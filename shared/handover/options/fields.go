package options

import (
	"slices"
	"strings"
)

// These words stand for several fields in Options.Fields.
const (
	DefaultFields = "default"
	FullFields    = "full"
)

// SplitField reads an entry of Options.Fields. Heading is empty unless it is Heading=Field.
func SplitField(entry string) (heading, field string) {
	heading, field, renamed := strings.Cut(entry, "=")
	if !renamed {
		return "", strings.TrimSpace(entry)
	}
	return strings.TrimSpace(heading), strings.TrimSpace(field)
}

// HasField reports whether the load file has a field that is not among the default ones.
func (o *Options) HasField(name string) bool {
	return slices.ContainsFunc(o.Fields, func(entry string) bool {
		_, field := SplitField(entry)
		return field == FullFields || strings.EqualFold(field, name)
	})
}

// AnalysedFields returns the fields that depend on other documents, or on the search terms.
func AnalysedFields() []string { return append([]string{"TermHits"}, threadFields()...) }

func threadFields() []string {
	return []string{"ThreadGroup", "ThreadID", "Inclusive", "InclusiveReason", "CoveredBy"}
}

// AnalysedFields returns those of the package's AnalysedFields that the load file has.
func (o *Options) AnalysedFields() []string {
	return slices.DeleteFunc(AnalysedFields(), func(name string) bool { return !o.HasField(name) })
}

// NeedsThreads reports whether the mail must be threaded.
func (o *Options) NeedsThreads() bool {
	return o.InclusiveOnly || slices.ContainsFunc(threadFields(), o.HasField)
}

package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"custody/shared/analysis/search"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
)

// optionFlags set the options of a delivery, each only if it is given.
type optionFlags struct {
	set   *pflag.FlagSet
	given options.Options
	// copy has a function for each flag, which copies its value from given.
	copy map[string]func(to *options.Options)
	// termsFile and onlyFile name the files from which two of the options are read.
	termsFile, onlyFile string
	// terms is what termsFile held.
	terms *search.List
}

// bindOption declares a flag for the option that field picks out.
func bindOption[T any](f *optionFlags, declare func(*T, string, T, string), name, usage string, field func(*options.Options) *T) {
	declare(field(&f.given), name, *field(&f.given), usage)
	f.copy[name] = func(to *options.Options) { *field(to) = *field(&f.given) }
}

// newOptionFlags declares the flags that decide what is culled.
func newOptionFlags(set *pflag.FlagSet) *optionFlags {
	f := &optionFlags{set: set, given: options.Default(), copy: map[string]func(*options.Options){}}
	bindOption(f, set.StringVar, "dedupe", "the `scope` of duplicates: global, custodian or none",
		func(o *options.Options) *string { return (*string)(&o.Dedupe) })
	bindOption(f, set.StringSliceVar, "custodian-order", "the `custodians` whose copy is kept first, separated by commas",
		func(o *options.Options) *[]string { return &o.Custodians })
	bindOption(f, set.StringVar, "nsrl", "a `file` of known system files: RDS v3, NSRLFile.txt or plain digests",
		func(o *options.Options) *string { return &o.SystemFiles })
	bindOption(f, set.StringVar, "from", "the first day to keep, as `YYYY-MM-DD`; undated documents are kept",
		func(o *options.Options) *string { return &o.From })
	bindOption(f, set.StringVar, "to", "the last day to keep, as `YYYY-MM-DD`",
		func(o *options.Options) *string { return &o.To })
	bindOption(f, set.StringVar, "time-zone", "the matter's time `zone`, such as America/New_York",
		func(o *options.Options) *string { return &o.TimeZone })
	bindOption(f, set.BoolVar, "skip-undated", "leave out the families that have no date of their own",
		func(o *options.Options) *bool { return &o.SkipUndated })
	bindOption(f, set.StringSliceVar, "custodian", "keep only the families that one of these `custodians` held",
		func(o *options.Options) *[]string { return &o.KeepCustodians })
	bindOption(f, set.StringSliceVar, "kind", "keep only the families with a member of one of these `kinds`, such as email",
		func(o *options.Options) *[]string { return &o.Kinds })
	bindOption(f, set.BoolVar, "skip-inline", "give no row to a picture that its parent shows in its own body",
		func(o *options.Options) *bool { return &o.SkipInline })
	bindOption(f, set.BoolVar, "skip-unsearchable", "with terms, leave out the families that have no hit and could not be searched",
		func(o *options.Options) *bool { return &o.SkipUnsearchable })
	set.StringVar(&f.onlyFile, "only", "", "keep only the families of the documents in this `file`, by id, path or control number")
	set.StringVar(&f.termsFile, "terms", "", "a `file` of search terms, one a line; only the families with a hit are kept")
	return f
}

// addThreading declares the flag for the step that follows a search.
func (f *optionFlags) addThreading() {
	bindOption(f, f.set.BoolVar, "inclusive-only", "leave out each mail whose words and attachments are all in a later one",
		func(o *options.Options) *bool { return &o.InclusiveOnly })
}

// addLayout declares the flags that decide how a volume is written.
func (f *optionFlags) addLayout() {
	set := f.set
	bindOption(f, set.StringVar, "prefix", "the `letters` before each control number",
		func(o *options.Options) *string { return &o.Prefix })
	bindOption(f, set.StringVar, "format", "the load file's `format`: dat or csv",
		func(o *options.Options) *string { return (*string)(&o.Format) })
	bindOption(f, set.StringSliceVar, "fields", "the `columns` in order, each Field or Heading=Field; default is the usual 35, and full all",
		func(o *options.Options) *[]string { return &o.Fields })
	bindOption(f, set.BoolVar, "bom", "begin the load file with a byte order mark; --bom=false for Nuix",
		func(o *options.Options) *bool { return &o.BOM })
	bindOption(f, set.BoolVar, "text-bom", "begin each text file with a byte order mark, by which Relativity recognises UTF-8",
		func(o *options.Options) *bool { return &o.TextBOM })
	bindOption(f, set.StringVar, "date-format", "the `order` of YYYY, MM and DD",
		func(o *options.Options) *string { return &o.DateFormat })
	bindOption(f, set.StringVar, "path-prefix", "the `text` before each native's and text's path",
		func(o *options.Options) *string { return &o.PathPrefix })
}

func (f *optionFlags) changedBesides(allowed string) bool {
	for name := range f.copy {
		if name != allowed && f.set.Changed(name) {
			return true
		}
	}
	return f.set.Changed("terms") || f.set.Changed("only")
}

// over returns o with the flags that were given, but for the list that --only names.
func (f *optionFlags) over(o options.Options) (_ options.Options, err error) {
	for name, copyTo := range f.copy {
		if f.set.Changed(name) {
			copyTo(&o)
		}
	}
	// The next delivery may be run from another folder.
	if o.SystemFiles != "" {
		if o.SystemFiles, err = filepath.Abs(o.SystemFiles); err != nil {
			return o, err
		}
	}
	if f.set.Changed("only") {
		o.Only = nil
	}
	if f.set.Changed("terms") {
		o.Terms = nil
	}
	if f.termsFile != "" {
		if f.terms, err = readTerms(f.termsFile); err != nil {
			return o, err
		}
		o.Terms = f.terms.Texts()
	}
	if _, err := volume.NewLayout(o); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func readTerms(name string) (*search.List, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	list, err := search.ReadList(file, name)
	if err != nil {
		return nil, usagef("the terms in %s cannot be used: %w", name, err)
	}
	return list, nil
}

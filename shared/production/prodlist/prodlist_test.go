package prodlist

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func readAll(list string) (entries []Entry, err error) {
	for entry, err := range Read(strings.NewReader(list), "") {
		if err != nil {
			return nil, err
		}
		entry.Line = 0
		entries = append(entries, entry)
	}
	return entries, nil
}

func TestListsAsTheyAreSaved(t *testing.T) {
	want := []Entry{
		{ControlNumber: "DOC00000001", Treatment: Produce, Defaulted: true},
		{ControlNumber: "DOC00000002", Treatment: Withhold, Reason: "Advice, legal"},
	}
	for name, list := range map[string]string{
		"commas":                "ControlNumber,Treatment,Reason\nDOC00000001,,\nDOC00000002,withhold,\"Advice, legal\"\n",
		"semicolons from Excel": "\uFEFFsep=;\r\nControl Number;TREATMENT;Reason\r\nDOC00000001\r\n;;\r\nDOC00000002;Withheld;Advice, legal",
		"tabs under a title":    "Set one, final\r\rReason\tTreatment\tDocID\r\t\t DOC00000001\rAdvice, legal\twithhold\tDOC00000002\u00a0\r",
		"a review platform's DAT": "þControlNumberþ\x14þTreatmentþ\x14þReasonþ\n" +
			"þDOC00000001þ\x14þþ\x14þþ\nþDOC00000002þ\x14þwithholdþ\x14þAdvice,®legalþ",
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := readAll(list); !slices.Equal(got, want) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	t.Run("a legend whose accents are apart", func(t *testing.T) {
		if got, err := readAll("ControlNumber,Legend\nDOC00000001,Prive\u0301"); err != nil || got[0].Legend != "Privé" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
	t.Run("bare control numbers", func(t *testing.T) {
		if got, err := readAll("\nDOC00000001\n"); !slices.Equal(got, want[:1]) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestDoubtfulListsAreRefused(t *testing.T) {
	for _, c := range []struct {
		name, list string
		line       int
	}{
		{name: "empty", list: "", line: 1},
		{name: "a treatment with no header", list: "DOC00000001\nDOC00000002,withhold\n", line: 2},
		{name: "a misspelt heading", list: "ControlNumber,Treatmnt\nDOC00000001,withhold\n", line: 2},
		{name: "an unknown heading over unknown values", list: "ControlNumber,Treatement\nDOC00000001,privileged\n", line: 2},
		{name: "a shifted row", list: "ControlNumber,Treatment,Legend\nDOC00000001,,redact\n", line: 2},
		{name: "an unknown treatment", list: "ControlNumber,Treatment\nDOC00000001,privileged\n", line: 2},
		{name: "another separator", list: "ControlNumber,Treatment\nDOC00000001,,withhold\n", line: 2},
		{name: "a mistyped first number", list: "DOC1\nDOC00000002\n", line: 1},
		{name: "stray quotes", list: "ControlNumber,Reason\nDOC00000001,\"a\nDOC00000002,b\"\n", line: 2},
		{name: "a DAT cut short", list: "þControlNumberþ\x14þTreatmentþ\nþDOC00000001þ\x14þ", line: 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := readAll(c.list)
			if mistake, ok := errors.AsType[*Mistake](err); !ok || mistake.Line != c.line {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add("ControlNumber,Treatment\nDOC00000001,withhold\n")
	f.Add("þControlNumberþ\x14þLegendþ\nþDOC00000001þ\x14þaþ")
	f.Fuzz(func(t *testing.T, list string) {
		entries, err := readAll(list)
		if err == nil && (len(entries) == 0 || slices.ContainsFunc(entries, func(e Entry) bool { return e.ControlNumber == "" })) {
			t.Fatalf("got %+v", entries)
		}
	})
}

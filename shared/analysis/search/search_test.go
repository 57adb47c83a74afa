package search_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/analysis"
	"custody/shared/analysis/analysistest"
	"custody/shared/analysis/search"
	"custody/shared/analysis/search/query"
	"custody/shared/evidence"
)

func TestAListIsReadAsPeopleSaveIt(t *testing.T) {
	const plain = "café\n\"terms and conditions\"\nprice W/5 fix*\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ name, file, text string }{
		{name: "plain", text: plain},
		{name: "UTF-16", text: utf16},
		{name: "Windows-1252 with curly quotes", text: "caf\xe9\r\n\x93terms and conditions\x94\r\nprice\xa0w/5 fix*"},
		{name: "old Macintosh line ends", text: strings.ReplaceAll(plain, "\n", "\r")},
		{name: "numbered by Word", text: "1.\tcafé\n2) “terms and conditions”;\n\n•\tprice W/5 fix*\n"},
		{name: "with a repeat and a comment", text: "# first draft\n" + plain + "CAFE\n"},
		{name: "under a title and a heading", text: "Exhibit A\n\nTerm\n" + plain},
		{name: "one column from Excel", file: "a.csv",
			text: "Search Terms,,\ncafé,,\n\"\"\"terms and conditions\"\"\",,\n,,\nprice W/5 fix*,,\n"},
		{name: "semicolons", file: "a.csv", text: "sep=;\nNo;Term\n1;café\n2;\"\"\"terms and conditions\"\"\"\n3;\"price W/5 fix*\"\n"},
		{name: "pasted from Excel", text: "Term\tNote\ncafé\tours\n\"terms and conditions\"\t\nprice W/5 fix*\ttheirs\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			list, err := search.ReadList(strings.NewReader(test.text), test.file)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, term := range list.Terms {
				got = append(got, term.String())
			}
			if want := []string{"cafe", `"terms and conditions"`, "price W/5 fix*"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestABadListIsRefusedByLine(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{name: "a bad term", text: "a\n\nb AND\n", want: "line 3 (b AND)"},
		{name: "every bad term", text: "(a\nb\nc!\n", want: "line 3 (c!)"},
		{name: "columns with no heading", text: "fraud\ttheirs\n", want: "line 1"},
		{name: "a row without its term", text: "No,Term\n1,a\n2,\n", want: "line 3 has nothing"},
		{name: "a comma that was not quoted", text: "No,Term\n1,Smith, John\n", want: "line 2 has more columns"},
		{name: "two lines in a cell", text: "No,Term\n1,\"fraud\nbribe\"\n", want: "several lines"},
		{name: "an outline in letters", text: "J. Smith\na. fraud\nb. bribe\n", want: "line 3 (b. bribe): it and the term before"},
		{name: "an outline in Roman numerals", text: "i. fraud\nii. bribe\n", want: "labels of an outline"},
		{name: "an outline in two levels", text: "3.1 fraud\n3.2 bribe\n", want: "labels of an outline"},
		{name: "two terms with a comma", text: "audit\nfraud, bribe\n", want: "line 2 (fraud, bribe): it looks like several"},
		{name: "an ampersand", text: "audit\na & b\n", want: "line 2 (a & b)"},
		{name: "pasted from a terminal", text: "audit\n\x1b[1mfraud\x1b[0m\n", want: `line 2 (\x1b[1mfraud\x1b[0m): it has a terminal's`},
		{name: "nothing", text: "\n\n", want: "no terms"},
		{name: "a Word file", text: "PK\x03\x04word", want: "not a text file"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := search.ReadList(strings.NewReader(test.text), "terms.txt"); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func FuzzReadList(f *testing.F) {
	f.Add("No;Term\n1;\"a \"\"b\"\"\"\n", true)
	f.Add("1.\ta w/2 b*\r• c\n", false)
	f.Fuzz(func(t *testing.T, text string, csv bool) {
		list, err := search.ReadList(strings.NewReader(text), map[bool]string{true: "a.csv"}[csv])
		if err != nil {
			return
		}
		if _, err := search.Parse(list.Texts()); err != nil {
			t.Errorf("the terms of %q cannot be read again as a delivery stores them: %v", text, err)
		}
	})
}

func TestADamagedTextIsAnErrorAndNoMiss(t *testing.T) {
	for name, damage := range map[string]func(analysistest.Blobs, evidence.Digest){
		"altered": func(blobs analysistest.Blobs, digest evidence.Digest) { blobs[digest] = "no fraud" },
		"lost":    func(blobs analysistest.Blobs, digest evidence.Digest) { delete(blobs, digest) },
	} {
		t.Run(name, func(t *testing.T) {
			blobs := analysistest.Blobs{}
			r := blobs.File("a", "fraud")
			damage(blobs, r.TextSHA256)
			if err := analysistest.Apply(t.Context(), search.New(blobs, nil), analysistest.Family(r)); !errors.Is(err, analysis.ErrDamaged) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestExcerpts(t *testing.T) {
	blobs := analysistest.Blobs{}
	r := blobs.File("a", "The Price,\nfixed."+strings.Repeat(" élan", 100)+" fix the price")
	term, err := query.Parse("price W/2 fix*")
	if err != nil {
		t.Fatal(err)
	}
	got, more, err := search.Excerpts(t.Context(), blobs, r, query.NewLocator(term))
	want := []string{
		"The [[Price]], [[fixed]]." + strings.Repeat(" élan", 9) + " …",
		"…" + strings.Repeat(" élan", 9) + " [[fix]] the [[price]]",
	}
	if err != nil || more != 0 || !slices.Equal(got, want) {
		t.Errorf("got %q, %d more and %v; want %q", got, more, err, want)
	}
}

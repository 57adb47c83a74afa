package handover_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
)

func (f *fixture) report() string {
	var page strings.Builder
	f.Must(f.open().Report(f.T.Context(), options.Default(), &page, f.dir))
	return page.String()
}

func TestHTMLInTheEvidenceStaysText(t *testing.T) {
	f := newFixture(t)
	const markup = `</title><script>alert(1)</script><img src=x onerror="alert(2)">&amp;`
	name := strings.ReplaceAll(markup, "/", "")
	f.Collect(name, mail(name+"/m", markup, 2020, file("=cmd|'x'\u202Efdp.exe", "a").Failing(evidence.Corrupt)))
	document, err := html.Parse(strings.NewReader(f.report()))
	f.Must(err)
	var texts []string
	for node := range document.Descendants() {
		if node.Type == html.TextNode {
			texts = append(texts, node.Data)
		} else if slices.Contains([]string{"script", "img", "link", "iframe"}, node.Data) {
			t.Errorf("the page has a %s element", node.Data)
		}
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" && attribute.Val[0] != '#' {
				t.Errorf("the page refers to %q", attribute.Val)
			}
		}
	}
	if !slices.Contains(texts, markup) || !slices.Contains(texts, name) || strings.Contains(strings.Join(texts, ""), "\u202E") {
		t.Error("the subject or the custodian is not shown as it is, or a name can reverse the text")
	}
	f.expect("exceptions.csv", row{"MailSubject": markup})
}

func TestAReportFixesNothing(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a").Failing(evidence.Corrupt))
	if page := f.report(); strings.Contains(page, "DOC0") || len(f.open().History) > 0 {
		t.Error("a number was given before any delivery")
	}
	f.deliver("v")
	f.Collect("d", file("bob/a", "a").Failing(evidence.Corrupt), file("bob/b", "b").Failing(evidence.Corrupt))
	f.report()
	f.expect("exceptions.csv",
		row{"Path": "bob/a", "Outcome": "duplicate", "ControlNumber": "DOC00000001"},
		row{"Path": "ann/a", "Outcome": "delivered_earlier", "ControlNumber": "DOC00000001"},
		row{"Path": "bob/b", "Outcome": "new", "ControlNumber": ""})
}

func TestEveryExceptionHasItsOwnAdvice(t *testing.T) {
	f := newFixture(t)
	for _, code := range evidence.Exceptions() {
		f.Collect("c", file("ann/"+string(code), "x").Failing(code))
	}
	page, advice := f.report(), map[string]bool{}
	for _, r := range f.rows("exceptions.csv") {
		advice[r["WhatToDo"]] = true
		if !strings.Contains(page, html.EscapeString(r["WhatToDo"])) || r["WhatToDo"] == "Review the native." {
			t.Errorf("%s has the advice %q, or the page lacks it", r["Exception"], r["WhatToDo"])
		}
	}
	if len(advice) != len(evidence.Exceptions()) {
		t.Errorf("%d pieces of advice", len(advice))
	}
}

func TestGapsInMailShow(t *testing.T) {
	f := newFixture(t)
	sent := func(name string, months int) item {
		return mail(name, "s", 2020).With(func(i *item) { i.EmailSent = i.EmailSent.AddDate(0, months, 0) })
	}
	f.Collect("c", sent("ann/1", 5), sent("ann/2", 5), sent("ann/3", 8), file("bob/b", "b"),
		mail("ann/5", "s", 1970), mail("ann/6", "s", 4501),
		mail("ann/4", "s", 2020).With(func(i *item) { i.EmailSent = time.Time{} }))
	page := f.report()
	f.expect("mail-by-month.csv",
		row{"Custodian": "ann", "Month": "2020-11", "Messages": "2"},
		row{"Custodian": "ann", "Month": "2020-12", "Messages": "0"},
		row{"Custodian": "ann", "Month": "2021-01", "Messages": "0"},
		row{"Custodian": "ann", "Month": "2021-02", "Messages": "1"},
		row{"Custodian": "ann", "Month": "undated", "Messages": "3"})
	if strings.Count(page, `<td class="gap">0`) != 2 || !strings.Contains(page, "No mail at all:</b> <bdi>bob") {
		t.Error("the page does not mark two months, and bob's lack of mail")
	}
}

func TestTheDataSheetClaimsOnlyWhatWasChecked(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"))
	const claim = "the hash values matched"
	page := f.report()
	for _, want := range []string{
		claim, "Unsigned", string(evidence.SumSHA256([]byte("a"))), string(evidence.SumSHA256([]byte(f.read("files.csv")))),
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	f.Edit(evidence.RootID("c", "ann/a"), func(row *ledger.Row) { row.Item.Record.Integrity = evidence.Unverified })
	if page := f.report(); strings.Contains(page, claim) || !strings.Contains(page, "from receipt onward") {
		t.Error("the page claims a match without the collector's list")
	}
}

func TestTheReportShowsTheProductions(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"))
	snapshot := f.open()
	snapshot.Productions = []report.Production{
		{Volume: "PROD001", Finished: time.Now(), BegBates: "ABC00000001", EndBates: "ABC00001234", Pages: 1234},
		{Volume: "PROD002"},
	}
	var page strings.Builder
	f.Must(snapshot.Report(t.Context(), options.Default(), &page, ""))
	for _, want := range []string{"ABC00000001 to ABC00001234", ">1,234<", "PROD002", "Begun, and not finished."} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestTheAdviceForMissingTextNamesLibreOffice(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a.wpd", "a").Failing(evidence.NeedsOCR))
	if !strings.Contains(f.report(), "LibreOffice is missing") {
		t.Error("the page does not say that LibreOffice may be missing")
	}
}

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/localstack/emulator"
)

func TestStackSearchesAndThreadsAsAnEmbeddedMatterDoes(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	dir := files{
		"ann/1.eml": "From: ann@example.com\nDate: Mon, 3 May 2021 10:00:00 +0000\nMessage-ID: <1@example.com>\nSubject: Pumps\n\n" +
			"Shall we fix the price?\n",
		"bob/2.eml": "From: bob@example.com\nDate: Mon, 3 May 2021 11:00:00 +0000\nIn-Reply-To: <1@example.com>\nSubject: Re: Pumps\n\n" +
			"Agreed.\n> Shall we fix the price?\n",
		"bob/lunch.txt":  "Lunch at noon.\n",
		"bob/prices.txt": "Fixed prices.\n",
	}.write(t)
	lists := files{"terms.txt": "price* W/3 fix*\nagreed\n", "only.txt": "ann/1.eml\nbob/2.eml\nbob/lunch.txt\n"}.write(t)
	terms := filepath.Join(lists, "terms.txt")
	d.custody(emulator.Uploader, 0, "upload", dir, "--collection", "c", "--ocr", "off")
	d.custody(emulator.Operator, 0, "close", "c")
	d.custody(emulator.Auditor, 0, "status", "--watch")

	hits := t.TempDir()
	d.custody(emulator.Operator, 0, "search", "--terms", terms, "--out", hits)
	counts, err := os.ReadFile(filepath.Join(hits, "terms.csv"))
	must(t, err)
	if !strings.Contains(string(counts), `"price* W/3 fix*","3","3","2"`) {
		t.Errorf("the hit report has %s", counts)
	}
	if out := d.custody(emulator.Operator, 0, "search", "noon"); !strings.Contains(string(out), "Lunch at [[noon]].") {
		t.Errorf("the search printed %s", out)
	}

	deliver := []string{
		"deliver", "--terms", terms, "--only", filepath.Join(lists, "only.txt"), "--format", "csv",
		"--fields", "ControlNumber,FileName,Inclusive,CoveredBy,TermHits,ThreadID",
	}
	onStack, embedded := t.TempDir(), t.TempDir()
	matter, custody := filepath.Join(t.TempDir(), "matter"), filepath.Join(account.Programs, "custody")
	d.custody(emulator.Operator, 0, append(deliver, "--out", onStack)...)
	execute(t, nil, 0, custody, "run", dir, "--matter", matter, "--collection", "c", "--ocr", "off")
	execute(t, nil, 0, custody, append(deliver, "--matter", matter, "--out", embedded)...)
	got, want := volumeFiles(t, onStack), volumeFiles(t, embedded)
	if !maps.Equal(got, want) || !strings.Contains(got["VOL001.csv"], `"1.eml","","DOC00000002"`) ||
		strings.Count(got["VOL001.csv"], "\n") != 3 {
		t.Errorf("the stack delivered\n%q\nand the embedded matter\n%q", got, want)
	}

	// The next delivery finds the list in the stack.
	if out := d.custody(emulator.Operator, 0, "deliver", "--terms", "", "--out", t.TempDir()); !strings.Contains(string(out), "1 document,") {
		t.Errorf("without the terms, the stack said %s", out)
	}
	if out := d.custody(emulator.Operator, 0, "show", "DOC00000003", "--text"); !strings.HasPrefix(string(out), "Lunch at noon.") {
		t.Errorf("show printed %s", out)
	}
	d.custody(emulator.Operator, 0, "show", "DOC00000001")
	d.verify()
}

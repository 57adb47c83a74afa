package redaction_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production/plan"
)

// TestReviewPageLosesNoBox takes one browser through its cases in order, since starting one is slow.
func TestReviewPageLosesNoBox(t *testing.T) {
	// The second document is a tall page, with a signature far below what the window first shows.
	signature := "2 w 80 60 m 110 110 130 10 160 70 c 180 110 200 10 230 70 c 250 110 270 10 300 70 c S"
	b := newBench(t, map[string][]byte{
		"a.pdf": smallPDF("Number " + ssn + " here\n\nMarguerite met Bluebrid"),
		"b.pdf": onePage(pdftest.Lines(sentence)+signature, "/CropBox[60 20 350 740]"),
	})
	if s := b.redact("a.pdf", "b.pdf"); len(s.Held) != 2 {
		t.Fatalf("got %+v", s)
	}
	url, _ := b.serve()
	page := newBrowser(t, url)
	page.call("Emulation.setDeviceMetricsOverride", object{"width": 900, "height": 700, "deviceScaleFactor": 1, "mobile": false}, nil)
	step := func(name string, do func()) {
		t.Run(name, func(t *testing.T) {
			page.t = t
			do()
		})
		if t.Failed() {
			t.FailNow()
		}
	}
	const drawn = "#boxes li:nth-child(n+3).accepted"

	step("a box outlives a reload and a restart", func() {
		page.see("1 box to decide")
		page.see("terms: Bluebird")
		page.press("a")
		page.drag("overlay", 0.02, 0.45, 0.25, 0.7)
		page.saved()
		restarted, _ := b.serve()
		url = restarted
		page.call("Page.navigate", object{"url": url}, nil)
		page.until("location.href == " + quote(url))
		page.see("Drawn by you")
		page.screenshot("narrow")
		page.until("document.documentElement.scrollWidth <= 900 && document.getElementById('sheet').offsetWidth > 450")
	})
	step("a second R rejects nothing else, and U undoes the first", func() {
		page.drag("overlay", 0.8, 0.1, 0.95, 0.3)
		page.count(drawn, 2)
		page.press("r")
		page.press("r")
		page.press("j")
		page.press("r")
		page.count("#boxes li.rejected", 1)
		page.press("u")
		page.count(drawn, 2)
	})
	step("a double click removes one box", func() {
		page.doubleClick("#boxes li:nth-child(3) button:last-child")
		page.count(drawn, 1)
		page.press("u")
		page.count(drawn, 2)
	})
	step("a box is moved, resized and given another reason", func() {
		page.drag("overlay", 0.9, 0.2, 0.9, 0.2)
		page.drag("overlay", 0.9, 0.2, 0.9, 0.7)
		page.drag("overlay", 0.8, 0.6, 0.7, 0.5)
		page.count(drawn, 2)
		page.evaluate("{ const field = document.getElementById('box-reason'); field.focus(); field.select(); }")
		page.call("Input.insertText", object{"text": "Trade secret"}, nil)
		page.press("Escape")
		page.see("Trade secret")
		page.evaluate("document.querySelector('[name=FileName]').click()")
	})
	step("Finish lists a certain hit that was rejected", func() {
		for range 4 {
			page.press("k")
		}
		page.press("r")
		page.press("f")
		page.see("Page 1: rule ssn")
		page.evaluate("document.getElementById('back').click()")
		page.press("a")
		page.saved()
	})
	step("a second tab is refused, and closed to edits", func() {
		first := page.session
		page.openTab(url)
		page.see("Trade secret")
		second := page.session
		page.session = first
		page.press("f")
		page.see("This document is finished")
		page.session = second
		page.press("f")
		page.see("This tab is closed to edits")
		// The list changes with the next poll, which once wiped the refusal.
		page.see("Being redacted")
		page.drag("overlay", 0.4, 0.8, 0.5, 0.95)
		page.see("This tab is closed to edits")
		page.count(drawn, 2)
		page.session = first
	})
	step("a finished document is reopened with its boxes", func() {
		must(t, b.drain())
		page.see("Published as ABC000001")
		page.evaluate("document.getElementById('reopen').click()")
		page.see("2 of 2 still held")
		page.until("!document.getElementById('editor').disabled")
		held, err := b.jobs.Held(t.Context())
		must(t, err)
		if held[0].Reviewer == "" {
			slices.Reverse(held)
		}
		p, err := b.jobs.Vault.Plan(t.Context(), held[0])
		must(t, err)
		i := slices.IndexFunc(p.Pages[0].Boxes, func(box plan.Box) bool { return box.Reason == "Trade secret" })
		if i < 0 || p.Withholds("FileName") || !p.Withholds("FilePath") {
			t.Fatalf("got %+v", p)
		}
		box := p.Pages[0].Boxes[i].Applied.Rectangle()
		if box.Min.X > p.Pages[0].Width*72/100 || box.Max.Y < p.Pages[0].Height*75/100 {
			t.Errorf("the box is at %v", box)
		}
		page.press("f")
		page.see("This document is finished")
	})
	step("the view goes to a signature before Finish", func() {
		page.press("d")
		page.see("1 page to see")
		page.press("f")
		page.see("Not finished")
		page.until("document.querySelector('.area').getBoundingClientRect().bottom <= innerHeight")
		page.see("1 of 2 still held")
		page.press("f")
		page.see("0 of 2 still held")
		if text := page.evaluate("document.body.innerText").(string); strings.Contains(text, "Not finished") {
			t.Error("the message has stayed")
		}
	})
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

package convert

import (
	"strings"
	"testing"
)

func noPicture(string) []byte { return nil }

func TestSanitisedPageNamesNothingAndHidesNothing(t *testing.T) {
	page := sanitise(`<link href="outside.css"><style>p { background: url(outside.png) }</style><body background="outside.png">
		<iframe src="outside.html"></iframe><img src="outside.png" alt="Logo"><a href="outside.html">link</a>
		<p style="color: white; display: none; background: url(outside.png)">hidden</p><b style="color: red">bold</b>`, noPicture)
	markup := page.markup.String()
	if strings.Contains(markup, "outside") || !strings.Contains(markup, `<p>hidden</p><b style="color:#ff0000;">bold</b>`) {
		t.Errorf("got %s", markup)
	}
	if !page.says("Logo link <outside.html> hidden bold") || page.says("link hidden bold postscript") {
		t.Error("the page is wrong about which words it has")
	}
}

func FuzzSanitise(f *testing.F) {
	f.Add(`<table><tr><td style="color:#123"><table><td><img src="cid:a" width=3>text`)
	f.Fuzz(func(t *testing.T, source string) {
		page := sanitise(source, noPicture)
		page.says(source)
		if markup := page.markup.String(); strings.Contains(markup, `src="`) || strings.Contains(markup, `href="`) {
			t.Fatalf("got %s", markup)
		}
	})
}

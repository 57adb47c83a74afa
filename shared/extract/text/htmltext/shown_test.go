package htmltext

import (
	"html"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

type page struct {
	name, body, want string
	exception        evidence.Exception
}

func pages() []page {
	return []page{
		{
			name: "Outlook's text box",
			body: `a<!--[if gte vml 1]><v:shape><v:textbox><![if !mso]><table><td><![endif]><p>Call me</p></v:textbox></v:shape><![endif]-->b`,
			want: "a\n\nCall me\n\nb\n",
		},
		{name: "WordArt", body: `<!--[if gte vml 1]><v:textpath string="DRAFT"/><![endif]-->`, want: "DRAFT\n"},
		{name: "Word's settings", body: `<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->a`, want: "a\n"},
		{name: "Word's field codes", body: `<!--[if supportFields]>PAGEREF<![endif]-->a`, want: "a\n"},
		{name: "what only a browser shows", body: `<!--[if !mso]><!-->a<!--<![endif]-->`, want: "a\n"},

		{name: "srcdoc", body: `a<iframe srcdoc="&lt;pre>b &amp;amp; c"></iframe>d  e`, want: "a\n\nb & c\n\nd e\n"},
		{name: "a page in a data URL", body: `<iframe src="data:text/html,%3Cp%3Ea%20b"></iframe>`, want: "a b\n"},

		{name: "Symbol", body: `50 <font face=Symbol>m</font>g`, want: "50 μg\n"},
		{name: "Wingdings", body: `<span style='font-size:9pt;font-family:"Wingdings"'><b>J</b></span>J`, want: "☺J\n"},
		{
			name: "Outlook's bullet",
			body: `<span style='font-family:Symbol'>·<span style='font:7.0pt "Times New Roman"'>a</span>&nbsp;</span>b`,
			want: "•a\u00A0b\n",
		},
		{name: "a font left open", body: `<div><font face=Symbol>a</div>a`, want: "α\na\n"},
		{name: "words in Symbol", body: `<font face=Symbol>wire the money</font>`, want: "wire the money\n"},
		{name: "a font that is only named Symbol", body: `<font face="Segoe UI Symbol">m</font>`, want: "m\n"},

		{name: "numbers", body: `<ol start=7><li>a<li> <p>b</p><li value=20>c<li></ol>`, want: "7. a\n\n8. b\n\n20. c\n21.\n"},
		{name: "nested lists", body: `<ol type=I><li>a<ol type=a><li>b<ul><li>c</ul></ol><li>d</ol>`, want: "I. a\na. b\nc\nII. d\n"},
		{name: "numbers by style", body: `<ol style="list-style-type: lower-roman" start=4><li>a</ol>`, want: "iv. a\n"},
		{name: "numbers switched off", body: `<ol style="list-style:none"><li>a</ol>`, want: "a\n"},
		{name: "counting down", body: `<ol reversed start=2><li>a<li>b</ol>`, want: "2. a\n1. b\n"},
	}
}

func TestWhatAReaderIsShown(t *testing.T) {
	nested := "deep"
	for range maxFrames + 1 {
		nested = `<iframe srcdoc="` + html.EscapeString(nested) + `"></iframe>`
	}
	limits := []page{
		{name: "frames too deep", body: nested + "a", want: "a\n", exception: evidence.Limit},
		{name: "a tag too long", body: `<img title="` + strings.Repeat("x", 8<<20) + `" alt=lost>a`, want: "a\n", exception: evidence.Limit},
	}
	for _, p := range append(pages(), limits...) {
		t.Run(p.name, func(t *testing.T) {
			got := extracttest.Read(t, Format(), extracttest.Input(t, "a.html", []byte("<html>"+p.body)))
			if got.Text != p.want || got.Exception != p.exception {
				t.Errorf("got %q with the exception %q", got.Text, got.Exception)
			}
		})
	}
}

func TestCharsetAndInlinePicture(t *testing.T) {
	const data = "<meta charset=koi8-r>\xC4\xC1<img src='data:image/png;base64,YWJj'><a href='data:text/plain;base64,YWJj'>"
	got := extracttest.Read(t, Format(), extracttest.Input(t, "a.html", []byte(data)))
	if got.Metadata.Charset != "KOI8-R" || got.Metadata.CharsetGuessed || !got.Children[0].Inline || got.Children[1].Inline {
		t.Errorf("got %+v", got)
	}
}

func FuzzShown(f *testing.F) {
	for _, p := range pages() {
		f.Add([]byte("<html>" + p.body))
	}
	extracttest.Fuzz(f, Format())
}

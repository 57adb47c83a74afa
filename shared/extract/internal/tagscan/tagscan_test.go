package tagscan

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type token struct {
	kind Token
	// text is a tag's name, or the content of any other token.
	text string
}

// tokensOf joins the pieces of long tokens, so that the result does not depend on the buffer.
func tokensOf(s *Scanner) (tokens []token) {
	for kind := s.Next(); kind != End; kind = s.Next() {
		last := len(tokens) - 1
		switch {
		case kind == StartTag || kind == EndTag:
			tokens = append(tokens, token{kind, string(s.Name)})
		case last >= 0 && tokens[last].kind == kind:
			tokens[last].text += string(s.Text)
		default:
			tokens = append(tokens, token{kind, string(s.Text)})
		}
	}
	return tokens
}

func TestTokens(t *testing.T) {
	long := strings.Repeat("é&amp;", 5*lookahead)
	const conditional = "<!--[if gte vml 1]>box<![endif]-->"
	cases := []struct {
		name, markup string
		asOffice     bool
		want         []token
		unfinished   bool
	}{
		{name: "an element", markup: "<W:P a='>'>x</w:p>", want: []token{{StartTag, "w:p"}, {Text, "x"}, {EndTag, "w:p"}}},
		{name: "a sign that opens no tag", markup: "1 < 2 <3", want: []token{{Text, "1 < 2 <3"}}},
		{name: "references", markup: "&lt;&#233;&euro;a&shy;b?x&copy=1", want: []token{{Text, "<é€ab?x&copy=1"}}},
		{name: "character data", markup: "<![CDATA[<a>&amp;]]>", want: []token{{CharacterData, "<a>&amp;"}}},
		{name: "an entity is not expanded", markup: `<!DOCTYPE a [<!ENTITY b "c">]>&b;`, want: []token{{Comment, ` b "c"`}, {Text, "&b;"}}},
		{name: "a comment left open", markup: "<!-- a >b", want: []token{{Comment, " a "}, {Text, "b"}}},
		{name: "a quote left open", markup: `<a b="c>d`, want: []token{{StartTag, "a"}, {Text, "d"}}},
		{name: "cut in a tag", markup: "<a b", want: []token{{StartTag, "a"}}, unfinished: true},
		{name: "text longer than the buffer", markup: long, want: []token{{Text, strings.Repeat("é&", 5*lookahead)}}},
		{name: "a condition in a browser", markup: conditional, want: []token{{Comment, "[if gte vml 1]>box<![endif]"}}},
		{name: "a condition in Office", markup: conditional, asOffice: true, want: []token{{Text, "box"}}},
		{name: "a condition against Office", markup: "<!--[if !mso]>a-->", asOffice: true, want: []token{{Comment, "[if !mso]>a"}}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var s Scanner
			s.Reset(iotest.HalfReader(strings.NewReader(c.markup)))
			s.AsOffice = c.asOffice
			if got := tokensOf(&s); !slices.Equal(got, c.want) || s.Unfinished != c.unfinished {
				t.Errorf("got %.40v, unfinished %t", got, s.Unfinished)
			}
		})
	}
}

func TestAttributes(t *testing.T) {
	s := Of([]byte(`<a HREF = "x&amp;y" title='a "b"' size=3 checked />`))
	s.Next()
	for name, want := range map[string]string{"href": "x&y", "title": `a "b"`, "size": "3", "checked": ""} {
		if got := string(s.Attribute(name)); got != want || !s.HasAttribute(name) {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if s.HasAttribute("alt") || !s.SelfClosing || s.CutTag() != nil {
		t.Errorf("alt %t, self-closing %t, cut %v", s.HasAttribute("alt"), s.SelfClosing, s.CutTag())
	}
}

func TestSkipRawPassesOverTagsInAScript(t *testing.T) {
	var s Scanner
	s.Reset(strings.NewReader("<script>" + strings.Repeat("<b></b>", lookahead) + "</SCRIPT>after"))
	s.Next()
	s.SkipRaw()
	if got := tokensOf(&s); !slices.Equal(got, []token{{EndTag, "script"}, {Text, "after"}}) {
		t.Errorf("got %.40v", got)
	}
}

func TestLayoutWritesTheWidestGap(t *testing.T) {
	var text strings.Builder
	var l Layout
	l.Reset(&text)
	l.Break(Paragraph)
	l.Add([]byte("  a \n b "), false)
	l.Break(Line)
	l.Break(Cell)
	l.Add([]byte("c  d"), true)
	if err := l.Close(); err != nil || text.String() != "a b\nc  d\n" {
		t.Errorf("got %q (%v)", text.String(), err)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add(`<!--[if mso]><a b="c">&amp;<![CDATA[d]]><![endif]--><!ENTITY e>`)
	f.Fuzz(func(t *testing.T, markup string) {
		s := Of([]byte(markup))
		s.AsOffice = true
		if tokens := tokensOf(s); len(tokens) > len(markup) {
			t.Errorf("%d bytes gave %d tokens", len(markup), len(tokens))
		}
	})
}

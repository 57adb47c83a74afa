package htmltext

import (
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

func samples() extracttest.Samples {
	return extracttest.Samples{
		{Data: "<html><title>T</title><style>p{}</style><p>H<b>i</b> &amp; &#233;<script>a<b</script><table><td>x<td>y",
			Text: "Hi & é\n\nx\ty\n\nT\n"},
		{Data: "<meta charset=koi8-r><input value=\"\xC4\xC1\"><!-- no --><img alt=seal src=\"data:image/png;base64,YWJj\">",
			Text: "да seal\n", Children: "abc"},
		{Data: "<p>a<!-- open <p>b", Text: "ab\n"},
		{Data: `<p><a href="https://a.example/?b&amp;c">x</a> <a href=#top>y</a> <a href="https://a.example/?b&c">z</a>`,
			Text: "x y z\n\nhttps://a.example/?b&c\n"},
		{Data: `<p>a<object data="data:application/pdf;base64,YWJj"></object>`, Text: "a\n", Children: "abc"},
		{Data: `<p>a<img src="data:image/png;base64,YWJj%2B%2F8%3D">`, Text: "a\n", Children: "abc\xfb\xff"},
	}
}

func TestRead(t *testing.T) { samples().Check(t, Format()) }

func TestDeclinesOtherFiles(t *testing.T) {
	extracttest.Declines(t, Format(), "<note>a</note>", "a < b")
}

func FuzzHTML(f *testing.F) { samples().Fuzz(f, Format()) }

func TestDamagedDataURLIsReported(t *testing.T) {
	got := extracttest.Read(t, Format(), extracttest.Input(t, "file", []byte(`<img src="data:image/png;base64,YWJjZ">`)))
	if len(got.Children) != 1 || string(got.Children[0].Data) != "abc" || got.Children[0].Exception != evidence.Partial {
		t.Errorf("got %+v", got.Children)
	}
}

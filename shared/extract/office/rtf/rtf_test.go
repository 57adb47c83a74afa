package rtf_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/office/rtf"
	"custody/shared/testkit/extracttest"
)

func read(t testing.TB, source string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, rtf.Format(), extracttest.Input(t, "x", []byte(source)))
}

type textCase struct {
	name, source, want string
	hidden             bool
}

func textCases() []textCase {
	return []textCase{
		{"code page", `\ansicpg1251 \'c6\'f3\'ea`, "Жук\n", false},
		{"font charsets", `{\fonttbl{\f1\fcharset128 M;}{\f2\fcharset222 T;}}{\f1\'93\'8c\'83A}{\f2\'a1}`, "東アก\n", false},
		{"unicode", `\u1046?\uc2\u-10179\'3f?\u-8704??x`, "Ж😀x\n", false},
		{"unicode alternative", `{\upr{?}{\*\ud{\u1046?}}}`, "Ж\n", false},
		{"table", `a\cell b\cell\row c`, "a\tb\t\nc\n", false},
		{"notes split no word", `{\header top}agree{\footnote note}ment\par next`, "agreement\ntop\nnote\nnext\n", false},
		{"deletion", `pay {\deleted ten}six`, "pay six\nten\n", true},
		{"hidden", `a{\v b}`, "a\nb\n", true},
		{"comment", `a{\*\atnauthor Cy}{\*\annotation why}`, "a\nCy\nwhy\n", true},
		{"field", `{\field{\*\fldinst PAGE}{\fldrslt 7}}{\field{\*\fldinst MACROBUTTON No Sign here}}`, "7Sign here\n", false},
		{"link", `{\field{\*\fldinst HYPERLINK "https://a.example"}{\fldrslt here}}`, "here\nhttps://a.example\n", false},
		{"properties", `{\*\revtbl{Unknown;}{Bo;}}{\info{\subject Merger}}{\*\userprops{\propname Client}\proptype30{\staticval Acme}}a`,
			"a\nRevised by: Bo\nSubject: Merger\nClient: Acme\n", false},
		{"blank line", `a\par\par b`, "a\n\nb\n", false},
		{"phonetic guide", `{\field{\*\fldinst EQ \\o\\ad(\\s\\up 9(over),base)}}`, "over base\n", false},
		{"shape", `{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt box}}{\shprslt box}}`, "box\n", false},
		{"unknown destination", `{\*\novel no\bin1 }}yes`, "yes\n", false},
		{"stray brace", `a}{b`, "ab\n", false},
	}
}

func TestText(t *testing.T) {
	for _, test := range textCases() {
		got := read(t, `{\rtf1 `+test.source+"}\x00junk")
		if got.Text != test.want || got.Metadata.HiddenContent != test.hidden || got.Exception != "" {
			t.Errorf("%s: got %+v", test.name, got)
		}
	}
}

func TestInfo(t *testing.T) {
	got := read(t, `{\rtf1{\info{\title Plan}{\author Ada}{\creatim\yr2001\mo2\dy3\hr4}{\nofpages5}}}`)
	if m := got.Metadata; got.Text != "" || m.Title != "Plan" || m.Author != "Ada" || m.Pages != 5 ||
		!m.Created.Equal(time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", got)
	}
}

func object() string {
	native := "\x02\x00a.txt\x00a\x00\x00\x00\x03\x00\x02\x00\x00\x00a\x00\x02\x00\x00\x00hi"
	data := "\x01\x05\x00\x00\x02\x00\x00\x00\x08\x00\x00\x00Package\x00\x00\x00\x00\x00\x00\x00\x00\x00" + string(rune(len(native))) + "\x00\x00\x00" + native
	return `{\object{\*\objdata ` + hex.EncodeToString([]byte(data)) + `}{\result{\pict\wmetafile8 00}}}`
}

func TestChildren(t *testing.T) {
	large := bytes.Repeat([]byte("\x01\x23\xef"), 40000)
	got := read(t, `{\rtf1`+object()+`{\pict\pngblip 0`+"\n"+hex.EncodeToString(large)[1:]+`}{\nonshppict{\pict 00}}{\pict\jpegblip\bin2 }{}}`)
	var all []string
	for _, child := range got.Children {
		all = append(all, child.Path, string(child.Data))
	}
	if strings.Join(all, "|") != "a.txt|hi|image1.png|"+string(large)+"|image2.jpg|}{" {
		t.Errorf("got %.40q", all)
	}
}

func TestTruncationKeepsWhatCameBefore(t *testing.T) {
	got := read(t, `{\rtf1 kept{\pict\pngblip 0102`)
	if got.Text != "kept\n" || got.Exception != evidence.Corrupt || len(got.Children) != 1 || got.Children[0].Exception != evidence.Corrupt {
		t.Errorf("got %+v", got)
	}
}

func TestMailBody(t *testing.T) {
	got, err := rtf.MailBody([]byte(`{\rtf1\ansi\fromhtml1{\*\htmltag64 <p>}\htmlrtf no\htmlrtf0 caf\'e9{\*\mhtmltag0 no}{\*\htmltag72 </p>}}`))
	if err != nil || !got.IsHTML || got.Content != "<p>café</p>\n" {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = rtf.MailBody([]byte(`{\rtf1\fromtext a\par b` + object() + `}`))
	if err != nil || got.IsHTML || got.Content != "a\nb\n" || len(got.Files) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzRTF(f *testing.F) {
	seeds := [][]byte{[]byte(`{\rtf1` + object() + `{\pict\dibitmap\bin2 ab}{\info{\title a}{\revtim\yr1}}}`)}
	for _, test := range textCases() {
		seeds = append(seeds, []byte(`{\rtf1 `+test.source+"}"))
	}
	extracttest.Fuzz(f, rtf.Format(), seeds...)
}

func TestLongPropertyIsWholeOrReported(t *testing.T) {
	comment := func(words int) extracttest.Result {
		return read(t, `{\rtf1{\info{\doccomm `+strings.Repeat(`caf\'e9 `, words)+`end}}}`)
	}
	if got := comment(1000); got.Text != "Comments: "+strings.Repeat("café ", 1000)+"end\n" || got.Exception != "" {
		t.Errorf("got %d bytes and %q", len(got.Text), got.Exception)
	}
	if got := comment(200_000); got.Exception != evidence.Limit {
		t.Errorf("past the limit: got %q", got.Exception)
	}
}

func TestLongLinkIsWhole(t *testing.T) {
	piece := strings.Repeat("a", 100)
	got := read(t, `{\rtf1{\field{\*\fldinst HYPERLINK "https://`+strings.Repeat(piece+"\r\n", 50)+`"}}}`)
	if want := "https://" + strings.Repeat(piece, 50) + "\n"; got.Text != want {
		t.Errorf("got %d bytes, want %d", len(got.Text), len(want))
	}
}

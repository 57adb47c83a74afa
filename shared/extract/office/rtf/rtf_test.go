package rtf_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"slices"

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

const listTable = `{\*\listtable{\list
{\listlevel\levelnfc1\levelstartat4{\leveltext\'06Part \'00;}{\levelnumbers\'06;}}
{\listlevel\levelnfc4\levelstartat1{\leveltext\'04\'00(\'01);}}\listid7}}
{\*\listoverridetable{\listoverride\listid7\ls0}{\listoverride\listid7{\lfolevel\listoverridestartat\levelstartat9}\ls2}}`

func textCases() []textCase {
	return []textCase{
		{name: "code page", source: `\ansicpg1251 \'c6\'f3\'ea`, want: "Жук\n"},
		{
			name:   "font charsets",
			source: `{\fonttbl{\f1\fcharset128 M;}{\f2\fcharset222 T;}}{\f1\'93\'8c\'83A}{\f2\'a1}`,
			want:   "東アก\n",
		},
		{name: "unicode", source: `\u1046?\uc2\u-10179\'3f?\u-8704??x`, want: "Ж😀x\n"},
		{name: "unicode alternative", source: `{\upr{?}{\*\ud{\u1046?}}}`, want: "Ж\n"},
		{name: "table", source: `a\cell b\cell\row c`, want: "a\tb\t\nc\n"},
		{name: "notes split no word", source: `{\header top}agree{\footnote note}ment\par next`, want: "agreement\ntop\nnote\nnext\n"},
		{name: "deletion", source: `pay {\deleted ten}six`, want: "pay six\nten\n", hidden: true},
		{name: "hidden", source: `a{\v b}`, want: "a\nb\n", hidden: true},
		{name: "comment", source: `a{\*\atnauthor Cy}{\*\annotation why}`, want: "a\nCy\nwhy\n", hidden: true},
		{
			name:   "field",
			source: `{\field{\*\fldinst PAGE}{\fldrslt 7}}{\field{\*\fldinst MACROBUTTON No Sign here}}`,
			want:   "7Sign here\n",
		},
		{name: "link", source: `{\field{\*\fldinst HYPERLINK "https://a.example"}{\fldrslt here}}`, want: "here\nhttps://a.example\n"},
		{
			name:   "properties",
			source: `{\*\revtbl{Unknown;}{Bo;}}{\info{\subject Merger}}{\*\userprops{\propname Client}\proptype30{\staticval Acme}}a`,
			want:   "a\nRevised by: Bo\nSubject: Merger\nClient: Acme\n",
		},
		{name: "blank line", source: `a\par\par b`, want: "a\n\nb\n"},
		{name: "phonetic guide", source: `{\field{\*\fldinst EQ \\o\\ad(\\s\\up 9(over),base)}}`, want: "over base\n"},
		{name: "shape", source: `{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt box}}{\shprslt box}}`, want: "box\n"},
		{name: "unknown destination", source: `{\*\novel no\bin1 }}yes`, want: "yes\n"},
		{name: "a star in the middle of a group", source: `a {\b\*\cs7\*\novel shall not} b`, want: "a shall not b\n"},
		{name: "a starred style before text", source: `a {\*\cs7 shall not} b`, want: "a shall not b\n"},
		{name: "symbol font", source: `{\fonttbl{\f1\fcharset2 Symbol{\*\falt X};}}{\f1 m}g {\f1\'b3\u-3987?}`, want: "μg ≥μ\n"},
		{name: "symbol field", source: `{\field{\*\fldinst SYMBOL 254 \\f "Wingdings"}{\fldrslt}}`, want: "☑\n"},
		{
			name:   "check box",
			source: `{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25{\*\ffname a}\ffdefres1}}}{\fldrslt}}`,
			want:   "☒\n",
		},
		{
			name:   "drop-down list",
			source: `Paid: {\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl Yes}{\*\ffl No}}}}}`,
			want:   "Paid: No\nYes\n",
		},
		{
			name:   "numbers that are not stored",
			source: listTable + `\ls0 a\par\ilvl1 b\par\pard c\par\ls0 d\par\ls2 e`,
			want:   "Part IV a\nIV(a) b\nc\nPart V d\nPart IX e\n",
		},
		{
			name:   "stored numbers are not doubled",
			source: listTable + `{\listtext Part IV\tab}\ls0 a\par\pard b`,
			want:   "Part IV\ta\nb\n",
		},
		{
			name:   "numbers of notes",
			source: `\ftnstart3 a\chftn{\footnote\chftn one}{\footnote\ftnalt\chftn end}{\footnote\chftn two}`,
			want:   "a\n3 one\ni end\n4 two\n",
		},
		{
			name: "notes that restart in each section",
			//nolint:misspell // It takes the \s of a control word for an escape.
			source: `\ftnrestart a{\footnote\chftn one}{\footnote\chftn two}\sect\sectd\sftnnalc b{\footnote\chftn three}`,
			want:   "a\n1 one\n2 two\nb\na three\n",
		},
		{
			name:   "a deleted note takes no number",
			source: `a{\deleted{\footnote\chftn gone}}{\footnote\chftn kept}`,
			want:   "a\ngone\n1 kept\n",
		},
		{
			name:   "numbering fields",
			source: `\outlinelevel0{\field{\*\fldinst AUTONUMLGL}} Rent\par\pard{\field{\*\fldinst AUTONUMLGL \\e}{\fldrslt}} Due`,
			want:   "1. Rent\n1.1 Due\n",
		},
		{name: "stray brace", source: `a}{b`, want: "ab\n"},
	}
}

func TestText(t *testing.T) {
	for _, test := range textCases() {
		t.Run(test.name, func(t *testing.T) {
			got := read(t, `{\rtf1 `+test.source+"}\x00junk")
			got.WantText(t, test.want)
			if got.Metadata.HiddenContent != test.hidden {
				t.Errorf("HiddenContent is %v", got.Metadata.HiddenContent)
			}
		})
	}
}

func TestNumberThatIsLeftOutIsReported(t *testing.T) {
	for _, c := range []struct{ name, source string }{
		{name: "notes that restart on each page", source: `\ftnrstpg{\footnote\chftn one}{\footnote\chftn kept}`},
		{name: "a field in a list whose numbers are stored", source: `{\listtext 1.}{\field{\*\fldinst LISTNUM}} kept`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := read(t, `{\rtf1`+c.source+"}"); got.Exception != evidence.Partial || !strings.Contains(got.Text, "kept") {
				t.Errorf("got %q and %q", got.Text, got.Exception)
			}
		})
	}
}

func TestInfo(t *testing.T) {
	got := read(t, `{\rtf1{\info{\title Plan}{\author Ada}{\creatim\yr2001\mo2\dy3\hr4}{\nofpages5}}}`)
	if m := got.Metadata; got.Text != "" || m.Title != "Plan" || m.Author != "Ada" || m.Pages != 5 ||
		!m.Created.Equal(time.Date(2001, 2, 3, 4, 0, 0, 0, time.UTC)) {
		t.Errorf("got %+v", got)
	}
}

func TestLastEditorAndCodePage(t *testing.T) {
	got := read(t, `{\rtf1\ansicpg1251{\info{\operator Bo}}\'c6}`).Metadata
	if got.LastSavedBy != "Bo" || got.Charset != "windows-1251" || got.CharsetGuessed {
		t.Errorf("got %+v", got)
	}
	if got := read(t, `{\rtf1 caf\'e9}`).Metadata; got.Charset != "windows-1252" || !got.CharsetGuessed {
		t.Errorf("with no code page declared: got %+v", got)
	}
}

func object() string {
	native := "\x02\x00a.txt\x00a\x00\x00\x00\x03\x00\x02\x00\x00\x00a\x00\x02\x00\x00\x00hi"
	data := "\x01\x05\x00\x00\x02\x00\x00\x00\x08\x00\x00\x00Package\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
		string(rune(len(native))) + "\x00\x00\x00" + native
	return `{\object{\*\objdata ` + hex.EncodeToString([]byte(data)) + `}{\result{\pict\wmetafile8 00}}}`
}

func TestChildren(t *testing.T) {
	large := bytes.Repeat([]byte("\x01\x23\xef"), 40000)
	got := read(t, `{\rtf1`+object()+`{\pict\pngblip 0`+"\n"+hex.EncodeToString(large)[1:]+`}{\nonshppict{\pict 00}}{\pict\jpegblip\bin2 }{}}`)
	if want := []string{"a.txt", "image1.png", "image2.jpg"}; !slices.Equal(got.ChildPaths(), want) {
		t.Fatalf("the children are %q, want %q", got.ChildPaths(), want)
	}
	for i, want := range []string{"hi", string(large), "}{"} {
		if child := got.Children[i]; string(child.Data) != want || child.Inline != (i > 0) {
			t.Errorf("%s holds %.40q, inline: %v", child.Path, child.Data, child.Inline)
		}
	}
}

func TestTruncationKeepsWhatCameBefore(t *testing.T) {
	got := read(t, `{\rtf1 kept{\pict\pngblip 0102`)
	if got.Text != "kept\n" || got.Exception != evidence.Corrupt {
		t.Errorf("got %+v", got)
	}
	if len(got.Children) != 1 || got.Children[0].Exception != evidence.Corrupt {
		t.Errorf("got %+v", got)
	}
}

func TestMailBody(t *testing.T) {
	const html = `{\rtf1\ansi\fromhtml1{\*\htmltag64 <p>}\htmlrtf no\htmlrtf0 caf\'e9{\*\mhtmltag0 no}{\*\htmltag72 </p>}}`
	got, err := rtf.MailBody([]byte(html))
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

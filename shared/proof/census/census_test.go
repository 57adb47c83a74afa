package census_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/proof/census"
)

const (
	token = "24brjzatsrbvacqfxp2a"
	line  = token + ",ysukuhhb25okb4l3oilq,1,0,email,matched,no_hit,ny2guqsyhfayieghh7vusadjtdluhhfpwg3xepnz3v3oihqqjjuq"
	md5   = "0cc175b9c0f1b6a831c399e269772661"
)

// Served proofs depend on these values for good. They were computed apart from this package.
func TestCommitmentsArePinned(t *testing.T) {
	opening := census.Opening{ContentSalt: "c", RecordSalt: "r", Record: census.Record{
		ItemID: "id", Collection: "acme", Path: "é/a.eml", Size: 12, SHA256: "256", SHA1: "1", MD5: "5", MessageID: "<m>",
	}}
	if got := opening.Commitment(token); got != "ti4ueivr77agpfakytqhatradrqsh3vki437rzvms7u5qpfkwn5q" {
		t.Errorf("the commitment is %s", got)
	}
	if got := census.LogCommitment("s", 7, "root"); got != "xzxulvd6ycnmut22l7csvcq5exjrq3tb3ahhvdfzedit3vkucooq" {
		t.Errorf("the commitment to the log is %s", got)
	}
}

func TestARequestAsUsersSaveIt(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(token + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name, file string
		want       []string
		refusal    string
	}{
		{name: "rows of the census", file: census.Columns + "\n" + line + "\n" + line, want: []string{token}},
		{name: "a spreadsheet's CSV", file: "\ufeff\"Token\";\"Kind\"\r\n\"" + token + "\";email\r\n;;\r\n", want: []string{token}},
		{name: "PowerShell's UTF-16", file: wide, want: []string{token}},
		{name: "carriage returns alone", file: token + "\r" + md5, want: []string{token, md5}},
		{name: "the output of md5sum, in capitals", file: strings.ToUpper(md5) + "  a@b <c>.txt", want: []string{md5}},
		{name: "Message-IDs", file: "Message-ID: <A,1@x>\nb@y\n <c@z> ", want: []string{"<a,1@x>", "<b@y>", "<c@z>"}},
		{name: "a Bates number", file: token + "\n\nABC000001", refusal: `line 3: "ABC000001" is not a token`},
		{name: "nothing", file: "\n", refusal: "names nothing"},
		{name: "one endless line", file: strings.Repeat("x", 100_000), refusal: "not a list in plain text or CSV"},
	} {
		t.Run(test.name, func(t *testing.T) {
			request, err := census.ParseRequest(strings.NewReader(test.file))
			switch {
			case test.refusal != "":
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Errorf("got %v", err)
				}
			case err != nil:
				t.Error(err)
			case !slices.Equal(request.Unanswered(), test.want):
				t.Errorf("got %q", request.Unanswered())
			}
		})
	}
}

// A line has one spelling, so that two verifiers cannot read it differently.
func FuzzParseLine(f *testing.F) {
	f.Add(line)
	f.Add(strings.Replace(line, ",1,", ",01,", 1))
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := census.ParseLine(text); err == nil && parsed.String() != text {
			t.Errorf("it is written as %q", parsed)
		}
	})
}

// No file asks for an item by a value that the item lacks.
func FuzzParseRequest(f *testing.F) {
	f.Add(line + "\n<a@b>\n" + md5)
	f.Fuzz(func(t *testing.T, text string) {
		if request, err := census.ParseRequest(strings.NewReader(text)); err == nil && request.Match("", census.Record{}) {
			t.Error("it matches an empty record")
		}
	})
}

func FuzzParseSigned(f *testing.F) {
	f.Add("custody proof 1\ncustody/id\ndigest")
	f.Add("custody proof 01\ncustody/id\ndigest")
	f.Fuzz(func(t *testing.T, text string) {
		signed, ok := census.ParseSigned(strings.Split(text, "\n"))
		if ok && signed.Format == census.Format && signed.Text() != text+"\n" {
			t.Errorf("it is written as %q", signed.Text())
		}
	})
}

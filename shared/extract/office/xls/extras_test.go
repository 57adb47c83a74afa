package xls_test

import (
	"slices"
	"testing"
)

func sheet(version int, records ...[]byte) []byte {
	return slices.Concat(rec(0x809, version, 0x10), slices.Concat(records...), rec(0x0a))
}

func TestRecordsBesideTheCells(t *testing.T) {
	const biff8, biff5 = 0x600, 0x500
	const headerFooter, obj, txo, continuation, colInfo, row, number = 0x89c, 0x5d, 0x1b6, 0x3c, 0x7d, 0x208, 0x203
	checkBox := func(state int) []byte {
		return slices.Concat(rec(obj, 0x15, 2, 0x0b, 0x12, 2, state), rec(txo, make([]byte, 10), 6), rec(continuation, "\x00Signed"))
	}
	cell := rec(number, 3, 2, 0, 7.0)
	for _, c := range []struct {
		name   string
		stream []byte
		want   string
		hidden bool
	}{
		{
			name:   "the headers of even and first pages",
			stream: sheet(biff8, rec(headerFooter, make([]byte, 38), 6, "\x00&Ceven", 2, "\x01\x16\x04!\x00")),
			want:   "even\nЖ!\n",
		},
		{
			name:   "a text box from before Excel 97",
			stream: sheet(biff5, rec(obj, uint32(1), 6, make([]byte, 38), 5, make([]byte, 24), "boxed")),
			want:   "boxed\n",
		},
		{name: "check boxes", stream: sheet(biff8, checkBox(1), checkBox(0)), want: "Signed ☒\nSigned ☐\n"},
		{name: "a value in a hidden column", stream: sheet(biff8, rec(colInfo, 1, 2, 0, 0, 1), cell), want: "7\n", hidden: true},
		{name: "a value in a hidden row", stream: sheet(biff8, rec(row, 3, make([]byte, 10), 0x20), cell), want: "7\n", hidden: true},
		{name: "a hidden row that is empty", stream: sheet(biff8, rec(row, 4, make([]byte, 10), 0x20), cell), want: "7\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, wrap(c.stream))
			got.WantText(t, c.want)
			if got.Metadata.HiddenContent != c.hidden {
				t.Errorf("HiddenContent is %v", got.Metadata.HiddenContent)
			}
		})
	}
}

func TestSheetWithoutItsEndDoesNotTakeTheNext(t *testing.T) {
	globals := func(second int) []byte {
		return slices.Concat(rec(0x809, 0x600, 5), rec(0x85, 0, 0, 0, "\x01\x00A"), rec(0x85, second, 0, 0, "\x01\x00B"), rec(0x0a))
	}
	unended := slices.Concat(rec(0x809, 0x600, 0x10), rec(0x203, 0, 0, 0, 1.0))
	stream := slices.Concat(globals(len(globals(0))+len(unended)), unended, sheet(0x600, rec(0x203, 0, 0, 0, 2.0)))
	read(t, wrap(stream)).WantText(t, "A\n1\nB\n2\n")
}

func TestCodePageIsRecorded(t *testing.T) {
	for _, c := range []struct {
		name    string
		stream  []byte
		charset string
		guessed bool
	}{
		{name: "declared", stream: biff5(), charset: "windows-1251"},
		{name: "not declared", stream: sheet(0x500, rec(0x204, 0, 0, 0, 1, "\xe9")), charset: "windows-1252", guessed: true},
		{name: "Unicode", stream: biff8(nil)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := read(t, wrap(c.stream)).Metadata; got.Charset != c.charset || got.CharsetGuessed != c.guessed {
				t.Errorf("the character set is %q, guessed: %v", got.Charset, got.CharsetGuessed)
			}
		})
	}
}

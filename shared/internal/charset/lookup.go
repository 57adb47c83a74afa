// Package charset turns bytes into text. NewReader is for an operator's files.
// Decode and Reader are for evidence, whose character set may be declared,
// wrongly declared or unknown. A nil encoding is unknown.
//
// The decoders are those of x/text, and an unknown set is guessed by chardet.
package charset

import (
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Lookup returns the encoding that a label names, or nil. As in browsers, a
// label stands for the superset that is sent under it: ISO-8859-1 is
// windows-1252, GB2312 is GB18030, and ASCII is UTF-8.
func Lookup(label string) encoding.Encoding {
	label = strings.ToLower(strings.Trim(label, " \t\r\n\"';"))
	switch label {
	case "":
		return nil
	case "utf-8", "utf8", "us-ascii", "ascii", "ansi_x3.4-1968":
		return unicode.UTF8
	case "utf-7", "utf7", "unicode-1-1-utf-7":
		return utf7{}
	case "iso-2022-kr", "csiso2022kr":
		return iso2022KR{}
	case "hz-gb-2312", "hz":
		return simplifiedchinese.HZGB2312
	case "utf-32", "utf-32le":
		return CodePage(12000)
	case "utf-32be":
		return CodePage(12001)
	case "ansi":
		return charmap.Windows1252
	case "iso-2022-jp-1", "iso-2022-jp-2", "iso-2022-jp-3", "iso-2022-jp-ms", "_iso-2022-jp$esc", "jis":
		return japanese.ISO2022JP
	}
	spellings := [...]string{
		label, strings.ReplaceAll(label, "_", "-"), strings.ReplaceAll(label, "-", "_"), strings.Replace(label, "euc", "euc-", 1),
	}
	for _, spelling := range spellings {
		if enc, err := htmlindex.Get(spelling); err == nil && enc != encoding.Replacement {
			if enc == simplifiedchinese.GBK {
				return simplifiedchinese.GB18030
			}
			return enc
		}
	}
	for _, prefix := range [...]string{"windows", "win", "cp", "ms", "ibm", "dos"} {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(label, "x-"), prefix); ok {
			if page, err := strconv.Atoi(strings.TrimLeft(rest, "-_ ")); err == nil {
				return CodePage(page)
			}
		}
	}
	enc, _ := ianaindex.IANA.Encoding(label)
	return enc
}

// Name returns an encoding's name in the IANA registry.
func Name(enc encoding.Encoding) string {
	switch enc {
	case utf7{}:
		return "UTF-7"
	case iso2022KR{}:
		return "ISO-2022-KR"
	case CodePage(12000):
		return "UTF-32LE"
	case CodePage(12001):
		return "UTF-32BE"
	}
	if name, err := ianaindex.MIME.Name(enc); err == nil {
		return name
	}
	// The registry lacks a few sets that browsers know.
	name, _ := htmlindex.Name(enc)
	return name
}

// CodePage returns the encoding of a Windows code page number, or nil.
func CodePage(page int) encoding.Encoding {
	switch page {
	case 37:
		return charmap.CodePage037
	case 437:
		return charmap.CodePage437
	case 708:
		return charmap.ISO8859_6
	case 850:
		return charmap.CodePage850
	case 852:
		return charmap.CodePage852
	case 855:
		return charmap.CodePage855
	case 858:
		return charmap.CodePage858
	case 860:
		return charmap.CodePage860
	case 862:
		return charmap.CodePage862
	case 863:
		return charmap.CodePage863
	case 865:
		return charmap.CodePage865
	case 866:
		return charmap.CodePage866
	case 874, 10021:
		return charmap.Windows874
	case 932, 10001:
		return japanese.ShiftJIS
	case 936, 10008, 20936, 51936, 54936:
		return simplifiedchinese.GB18030
	case 949, 10003, 20949, 51949:
		return korean.EUCKR
	case 950, 10002:
		return traditionalchinese.Big5
	case 1047:
		return charmap.CodePage1047
	case 1140:
		return charmap.CodePage1140
	case 1200:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case 1201:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1252, 28591, 32769:
		return charmap.Windows1252
	case 1250, 1251, 1253, 1254, 1255, 1256, 1257, 1258:
		enc, _ := htmlindex.Get("windows-" + strconv.Itoa(page))
		return enc
	case 10000, 32768:
		return charmap.Macintosh
	case 10007, 10017:
		return charmap.MacintoshCyrillic
	case 12000:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case 12001:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case 20127, 65001:
		return unicode.UTF8
	case 20866:
		return charmap.KOI8R
	case 21866:
		return charmap.KOI8U
	case 20932, 51932:
		return japanese.EUCJP
	case 28592, 28593, 28594, 28595, 28596, 28597, 28598, 28599, 28600, 28603, 28604, 28605, 28606:
		enc, _ := htmlindex.Get("iso-8859-" + strconv.Itoa(page-28590))
		return enc
	case 38598:
		return charmap.ISO8859_8
	case 50220, 50221, 50222:
		return japanese.ISO2022JP
	case 50225:
		return iso2022KR{}
	case 52936:
		return simplifiedchinese.HZGB2312
	case 65000:
		return utf7{}
	}
	return nil
}

// OfMediaType returns the encoding that the charset parameter of a media type
// names, or nil.
func OfMediaType(mediaType string) encoding.Encoding {
	_, rest, _ := strings.Cut(strings.ToLower(mediaType), "charset")
	rest, ok := strings.CutPrefix(strings.TrimSpace(rest), "=")
	if !ok {
		return nil
	}
	rest = strings.TrimLeft(rest, " \t\"'")
	if end := strings.IndexAny(rest, " \t;\"'"); end >= 0 {
		rest = rest[:end]
	}
	return Lookup(rest)
}

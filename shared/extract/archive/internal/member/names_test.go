package member_test

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"custody/shared/extract/archive/internal/member"
)

func TestLegacyNames(t *testing.T) {
	for enc, names := range map[encoding.Encoding][]string{
		charmap.CodePage437:     {"Müller.doc", "cafés.txt", "Übersicht März.xls", "résumé.pdf", "Größe.txt", "año.txt"},
		charmap.CodePage850:     {"São João.txt", "København.txt"},
		charmap.Windows1252:     {"résumé.pdf", "Müller.doc"},
		japanese.ShiftJIS:       {"テスト.txt", "表.xls", "見積書/ソフト.doc", "2020年.pdf"},
		korean.EUCKR:            {"계약서 최종본.hwp"},
		simplifiedchinese.GBK:   {"合同.doc", "财务报表/第一季度.xls"},
		traditionalchinese.Big5: {"公司的會議記錄.doc"},
		charmap.CodePage866:     {"Договор.doc", "отчет за март.xls"},
		charmap.Windows1251:     {"Договор поставки.doc"},
		encoding.Nop:            {"naïve 文書.txt"},
	} {
		for _, name := range names {
			stored, err := enc.NewEncoder().String(name)
			if err != nil {
				t.Fatal(err)
			}
			if got := member.Decode(stored, nil); got != name {
				t.Errorf("%q in %v reads as %q", name, enc, got)
			}
		}
	}
}

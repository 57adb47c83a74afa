package vobject

import (
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

func samples() extracttest.Samples {
	return extracttest.Samples{
		{Data: "BEGIN:VCARD\r\nFN;CHARSET=windows-1251;QUOTED-PRINTABLE:=E4=\r\n=E0\r\nPHOTO;BASE64:\r\n YW\r\nJj\r\n\r\nEND:VCARD\r\n",
			Text: "FN: да\n\n", Children: "abc"},
		{Data: "BEGIN:VCALENDAR\nSUMMARY:Set\n tle\\, now\nATTENDEE;CN=\"A: B\":mailto:a@example.com\n",
			Text: "SUMMARY: Settle, now\nATTENDEE (A: B): mailto:a@example.com\n", Exception: evidence.Corrupt},
	}
}

func TestRead(t *testing.T) { samples().Check(t, Format()) }

func TestDeclinesOtherFiles(t *testing.T) {
	extracttest.Declines(t, Format(), "BEGIN:VCARDS", "hello")
}

func FuzzObject(f *testing.F) { samples().Fuzz(f, Format()) }

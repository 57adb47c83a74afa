package xmltext

import (
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

func samples() extracttest.Samples {
	return extracttest.Samples{
		{Data: `<?xml version="1.0"?><r xmlns="u"><m to="Ada">a</m><m><![CDATA[<b>]]></m></r>`, Text: "Ada a\n<b>\n"},
		{Data: `<!DOCTYPE r [<!ENTITY e "&e;&e;">]><r>&e;</r>`, Text: "e \"&e;&e;\"\n&e;\n"},
		{Data: `<?xml version="1.0"?><r><m>cut`, Text: "cut\n", Exception: evidence.Corrupt},
	}
}

func TestRead(t *testing.T) { samples().Check(t, Format()) }

func TestDeclinesOtherFiles(t *testing.T) {
	extracttest.Declines(t, Format(), "<ada> hello\n<bob> hello")
}

func FuzzXML(f *testing.F) { samples().Fuzz(f, Format()) }

package convert

import (
	"strings"
	"testing"
)

const changed = `<w:p xmlns:w="w"><w:r><w:t>123-4</w:t></w:r><w:del><w:r><w:delText>0</w:delText></w:r></w:del>` +
	`<w:ins><w:r><w:t>5</w:t></w:r></w:ins><w:r><w:noBreakHyphen/><w:t>6789</w:t></w:r></w:p>`

func TestTrackedChangesAreReadThreeWays(t *testing.T) {
	var s readings
	kept, err := s.scan([]byte(changed))
	if err != nil || string(kept) != changed {
		t.Errorf("the part became %q, %v", kept, err)
	}
	if got := string(s.shown) + string(s.accepted) + string(s.rejected); got != "123-405-6789\n123-45-6789\n123-40-6789\n" {
		t.Errorf("got %q", got)
	}
}

func TestLinksToTheOutsideGo(t *testing.T) {
	for _, part := range []string{
		`<Relationships><Relationship Id="1" Target="outside.png" TargetMode="External"/>` +
			`<Relationship Id="2" Target="kept.xml"/></Relationships>`,
		`<p><fldChar/><instrText> INCLUDE</instrText><instrText>PICTURE "outside.png"</instrText><fldChar/><t>kept</t><fldChar/></p>`,
		`<p><fldSimple w:instr=' includetext "outside.txt"'><t>x</t></fldSimple><fldSimple w:instr="PAGE kept"/></p>`,
	} {
		kept, err := new(readings).scan([]byte(part))
		_, again := new(readings).scan(kept)
		if err != nil || again != nil || strings.Contains(string(kept), "outside") || !strings.Contains(string(kept), "kept") {
			t.Errorf("got %q, %v, %v", kept, err, again)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(changed))
	f.Add([]byte(`<p><fldChar/><instrText>LINK x</instrText><Relationship TargetMode="External"/><fldChar instr="DDE y"/></p>`))
	f.Fuzz(func(t *testing.T, part []byte) {
		if kept, err := new(readings).scan(part); err == nil && len(kept) > len(part) {
			t.Fatal("the part grew")
		}
	})
}

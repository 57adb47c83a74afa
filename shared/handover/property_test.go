package handover_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"custody/shared/evidence"
	"custody/shared/handover/handovertest"
	"custody/shared/handover/options"
)

func TestMain(m *testing.M) {
	// The command line is read later, and can ask for more.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// drawItem chooses among so few contents that duplicates are common.
func drawItem(t *rapid.T, name string, depth int) item {
	var children []item
	shape := rapid.IntRange(0, min(depth, 1)*4).Draw(t, "shape")
	if shape > 1 {
		for n := range rapid.IntRange(0, 2).Draw(t, "children") {
			children = append(children, drawItem(t, fmt.Sprint(n), depth-1))
		}
	}
	switch {
	case shape == 4:
		return archive(name, children...)
	case shape > 1:
		return mail(name, "s", rapid.IntRange(2020, 2021).Draw(t, "year"), children...)
	}
	f := file(name, rapid.SampledFrom([]string{"a", "b", "known", "torn"}).Draw(t, "content"))
	if f.Content == "torn" {
		return f.Failing(evidence.Corrupt)
	}
	return f
}

// A platform is what a review platform holds after loading every volume and overlay.
type platform struct {
	*fixture
	byNumber map[string]row
	numberOf map[evidence.ItemID]string
}

func TestProperties(t *testing.T) {
	list := filepath.Join(t.TempDir(), "known")
	if err := os.WriteFile(list, []byte(evidence.SumSHA256([]byte("known"))), 0o600); err != nil {
		t.Fatal(err)
	}
	outer := t
	rapid.Check(t, func(t *rapid.T) {
		f := &fixture{Matter: handovertest.New(outer), dir: outer.TempDir()}
		f.T = t
		p := platform{f, map[string]row{}, map[evidence.ItemID]string{}}
		agreed := options.Default()
		agreed.Dedupe = rapid.SampledFrom([]options.Scope{options.Global, options.Global, options.ByCustodian, options.None}).Draw(t, "scope")
		agreed.SystemFiles = rapid.SampledFrom([]string{"", list}).Draw(t, "list")
		agreed.To = rapid.SampledFrom([]string{"", "2020-12-31"}).Draw(t, "to")
		for n := range rapid.IntRange(2, 3).Draw(t, "deliveries") {
			var roots []item
			for i := range rapid.IntRange(2, 6).Draw(t, "roots") {
				roots = append(roots, drawItem(t, fmt.Sprint(rapid.SampledFrom([]string{"cy", "bob", "ann"}).Draw(t, "custodian"), "/", n, i), 2))
			}
			// A later collection sorts first, and so would take the numbers if it could.
			f.Collect(fmt.Sprint(9-n), roots...)
			out := fmt.Sprint(n)
			result := f.deliver(out, func(t *options.Options) { *t = agreed })
			p.load(out, result.Volume())
			p.checkFamilies(p.fates(out))
			p.checkCustodians(out)
			p.checkWaterfall(out)
			p.checkNoCopies(agreed.Dedupe)
		}
	})
}

// load holds that a delivery changes no number and no master.
func (p platform) load(out, volume string) {
	for _, r := range p.rows(out + "/" + volume + ".dat") {
		id, number := evidence.ItemID(r["ItemID"]), r["ControlNumber"]
		if number != fmt.Sprintf("DOC%08d", len(p.byNumber)+1) || p.numberOf[id] != "" {
			p.T.Fatalf("%s is numbered %s, after %q and %d others", r["FilePath"], number, p.numberOf[id], len(p.byNumber))
		}
		p.byNumber[number], p.numberOf[id] = r, number
	}
	overlay := out + "/overlay/" + volume + "_overlay.dat"
	if _, err := os.Stat(filepath.Join(p.dir, overlay)); err != nil {
		return
	}
	for _, r := range p.rows(overlay) {
		earlier := p.byNumber[r["ControlNumber"]]
		if !strings.HasPrefix(r["AllCustodians"], earlier["AllCustodians"]+";") {
			p.T.Fatalf("the overlay %q adds no custodian to %q", r, earlier)
		}
		maps.Copy(earlier, r)
	}
}

// fates holds that every item but an opened container is in exactly one list.
func (p platform) fates(out string) map[evidence.ItemID]string {
	fates := map[evidence.ItemID]string{}
	for id, number := range p.numberOf {
		fates[id] = "delivered with " + p.byNumber[number]["BegAttach"]
	}
	for _, r := range slices.Concat(p.rows(out+"/tables/duplicates.csv"), p.rows(out+"/tables/culled.csv")) {
		id := evidence.ItemID(r["ItemID"])
		if fates[id] != "" {
			p.T.Fatalf("%s is %s, and suppressed too", r["Path"], fates[id])
		}
		fates[id] = "suppressed " + r["Reason"] + p.byNumber[r["MasterControlNumber"]]["BegAttach"]
	}
	for id, r := range p.Records {
		if (fates[id] == "") != (r.Kind == evidence.Container) {
			p.T.Fatalf("the %s %s is %q", r.Kind, r.Path, fates[id])
		}
	}
	return fates
}

func (p platform) checkFamilies(fates map[evidence.ItemID]string) {
	for id, fate := range fates {
		r := p.Records[id]
		if fate != fates[r.FamilyID] {
			p.T.Fatalf("%s is %s, and its family %s", r.Path, fate, fates[r.FamilyID])
		}
	}
	for number, r := range p.byNumber {
		head, last := p.byNumber[r["BegAttach"]], p.byNumber[r["EndAttach"]]
		family := p.Records[evidence.ItemID(r["ItemID"])].FamilyID
		if number < r["BegAttach"] || number > r["EndAttach"] || head["ItemID"] != string(family) || last["BegAttach"] != r["BegAttach"] {
			p.T.Fatalf("%q is outside its family", r)
		}
	}
}

// checkCustodians holds that each document names all who held it, and nobody else.
func (p platform) checkCustodians(out string) {
	holders := map[string][]string{}
	for number, r := range p.byNumber {
		holders[number] = []string{r["Custodian"]}
	}
	for _, r := range p.rows(out + "/tables/duplicates.csv") {
		duplicate, master := p.Records[evidence.ItemID(r["ItemID"])], p.byNumber[r["MasterControlNumber"]]
		if master == nil {
			// Only a master outside the dates has no number.
			if head := p.Records[duplicate.FamilyID]; head.EmailSent.Year() != 2021 {
				p.T.Fatalf("%s has no master", duplicate.Path)
			}
			continue
		}
		if duplicate.Kind != evidence.Email && master["SHA256"] != string(duplicate.SHA256) {
			p.T.Fatalf("%s is no copy of %s", duplicate.Path, master["FilePath"])
		}
		holders[master["ControlNumber"]] = append(holders[master["ControlNumber"]], duplicate.Custodian)
	}
	for number, want := range holders {
		got := slices.Sorted(strings.SplitSeq(p.byNumber[number]["AllCustodians"], ";"))
		slices.Sort(want)
		if !slices.Equal(got, slices.Compact(want)) {
			p.T.Fatalf("%s names %q, and was held by %q", number, got, want)
		}
	}
}

// checkNoCopies holds that a late copy never becomes a second master.
func (p platform) checkNoCopies(scope options.Scope) {
	seen := map[string]string{}
	for number, r := range p.byNumber {
		if r["ParentID"] != "" || scope == options.None {
			continue
		}
		key := r["SHA256"]
		if scope == options.ByCustodian {
			key += r["Custodian"]
		}
		if seen[key] != "" {
			p.T.Fatalf("%s and %s are the same file", number, seen[key])
		}
		seen[key] = number
	}
}

func (p platform) checkWaterfall(out string) {
	running := 0
	for _, step := range p.rows(out + "/tables/waterfall.csv") {
		n, err := strconv.Atoi(step["Items"])
		p.Must(err)
		switch step["Effect"] {
		case "start", "add":
			running += n
		case "subtract":
			running -= n
		case "total", "result":
			if want := map[string]int{"total": len(p.Records), "result": len(p.byNumber)}[step["Effect"]]; n != running || n != want {
				p.T.Fatalf("%q is %d, the steps give %d, and there are %d", step["Step"], n, running, want)
			}
		}
	}
	if running != len(p.byNumber) {
		p.T.Fatalf("the waterfall ends at %d, and %d were delivered", running, len(p.byNumber))
	}
}

package proof_test

import (
	"encoding/base64"
	"encoding/hex"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
	"custody/shared/proof/sealed"
)

// A plant is one item of a made-up matter.
type plant struct {
	// parent is the index of an earlier plant, or negative for an uploaded file.
	parent int
	// fate is a production's outcome, or a delivery's disposition.
	fate string
}

// planted is in every path, custodian, subject, address and text.
const planted = "xyzzy"

// plantAndServe builds a matter, and returns its items with a receipt and a production.
func plantAndServe(s *scene, plants []plant) (items []*evidence.Record, receipt, production string) {
	children := map[int][]string{}
	for i, p := range plants {
		name := fmt.Sprint(planted, "-name-", i)
		if p.parent < 0 {
			items = append(items, s.Root(planted+"-folder/"+name, name))
		} else {
			items = append(items, s.Child(items[p.parent], name, evidence.Extracted))
			children[p.parent] = append(children[p.parent], name)
		}
		s.change(items[i], func(r *evidence.Record) {
			r.Custodian = planted + "-custodian"
			r.EmailSubject = planted + " subject"
			r.EmailFrom = planted + "@example.com"
			r.EmailMessageID = "<" + name + "@example.com>"
		})
	}
	for parent, names := range children {
		s.Declare(items[parent], names...)
	}
	receipt = s.receipt()
	var documents []document
	for i, p := range plants {
		switch outcome := record.Outcome(p.fate); outcome {
		case record.Native, record.Produced, record.Redacted, record.Withheld, record.Unnamed:
			documents = append(documents, document{item: items[i], outcome: outcome})
		default:
			s.reviewed[items[i].ItemID] = census.Disposition(p.fate)
		}
	}
	return items, receipt, s.production(documents...)
}

// readAll returns the names and contents of the files under some folders, and the files' digests.
func (s *scene) readAll(dirs ...string) (text string, digests map[string]bool) {
	digests = map[string]bool{}
	for _, dir := range dirs {
		s.Must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				content := s.read(dir, name)
				text += name + "\n" + content + "\n"
				digests[hexSum([]byte(content))] = true
			}
			return err
		}))
	}
	return text, digests
}

// spellings returns the start of some bytes in each encoding that Custody uses.
func spellings(data []byte) []string {
	return []string{hex.EncodeToString(data[:8]), base64.StdEncoding.EncodeToString(data[:9]), string(census.HashOf(data[:10]))}
}

var hashLike = regexp.MustCompile(`[A-Za-z0-9+/]{20,}`)

func TestNothingServedTellsOfAnUndisclosedItem(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = flag.Set(name, value)
		}
	}
	fates := rapid.SampledFrom([]string{"native", "produced", "redacted", "withheld", "unnamed", "no_hit", "duplicate", "outside_dates"})
	rapid.Check(t, func(r *rapid.T) {
		plants := make([]plant, rapid.IntRange(1, 12).Draw(r, "items"))
		for i := range plants {
			plants[i] = plant{parent: rapid.IntRange(-1, i-1).Draw(r, "parent"), fate: fates.Draw(r, "fate")}
		}
		s := newScene(t)
		items, receipt, production := plantAndServe(s, plants)
		if _, problems := s.verify(production, check.Options{Since: receipt}); problems != "" {
			r.Fatal(problems)
		}
		served, _ := s.readAll(receipt, ownFolder(production))
		_, servedFiles := s.readAll(production)

		forbidden := []string{planted, strings.ToUpper(planted), "acme", s.options().Actor}
		for i, item := range items {
			values := []evidence.Digest{evidence.Digest(item.ItemID), item.SHA1, item.MD5, item.TextSHA256}
			if plants[i].fate != "native" {
				values = append(values, item.SHA256)
			}
			for _, value := range values {
				data, err := hex.DecodeString(string(value))
				s.Must(err)
				forbidden = append(forbidden, spellings(data)...)
			}
		}
		for _, value := range forbidden {
			if strings.Contains(served, value) {
				r.Fatalf("%q is served", value)
			}
		}

		// A hash that confirms a guess is one that the guesser can compute. So a second matter
		// with the very same items, which is the best guess there is, must share none with this one.
		twin := newScene(t)
		_, twinReceipt, twinProduction := plantAndServe(twin, plants)
		guessed, _ := twin.readAll(twinReceipt, ownFolder(twinProduction))
		for _, value := range hashLike.FindAllString(guessed, -1) {
			if strings.Contains(served, value) && !servedFiles[value] {
				r.Fatalf("%s can be computed from a guess", value)
			}
		}
	})
}

// A matter of format 1 has events without a nonce, so no hash from the log's tree may go out.
// This lists every value that does, and so fails when a proof gains one.
func TestAReceiptHoldsNoHashButItsOwn(t *testing.T) {
	d := newDispute(t)
	header := d.sound(d.first, check.Options{}).Header
	values := hashLike.FindAllString(d.read(d.first, census.HeaderFile), -1)
	if len(values) != 2 || values[0] != string(header.Log) || values[1] != string(header.Census) {
		t.Errorf("the header holds %v", values)
	}
	row, err := d.Table.Load(t.Context(), sealed.ProofID(1))
	d.Must(err)
	recorded, err := sealed.DecodeProof(row.Data)
	d.Must(err)
	served, _ := d.readAll(d.first, d.served)
	if len(recorded.LogSalt) != len(header.Log) || strings.Contains(served, string(recorded.LogSalt)) {
		t.Errorf("the salt of the commitment to the log, %q, is short or served", recorded.LogSalt)
	}
}

func TestNoExportOrOpeningHoldsTheSecret(t *testing.T) {
	d := newDispute(t)
	secret, err := store.ReadAll(t.Context(), d.Derived, "secrets/proof-salt")
	d.Must(err)
	text, _ := d.readAll(d.opening(string(d.withheld.SHA256)), d.served, d.export())
	for _, spelling := range append(spellings(secret), string(secret)) {
		if strings.Contains(text, spelling) {
			t.Errorf("%q is there", spelling)
		}
	}
}

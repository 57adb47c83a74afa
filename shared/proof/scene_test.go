package proof_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/verify"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/production/record"
	"custody/shared/proof"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
	"custody/shared/proof/crosscheck"
	"custody/shared/testkit/sample"
)

// A scene is a matter in memory whose deliveries and productions a test decides.
type scene struct {
	*exporttest.Case
	t                  testing.TB
	reviewed, produced map[evidence.ItemID]census.Disposition
	productions        int
}

func newScene(t testing.TB) *scene {
	return &scene{
		Case: exporttest.New(t), t: t,
		reviewed: map[evidence.ItemID]census.Disposition{}, produced: map[evidence.ItemID]census.Disposition{},
	}
}

func inOrder(decisions map[evidence.ItemID]census.Disposition) iter.Seq2[proof.Decision, error] {
	return func(yield func(proof.Decision, error) bool) {
		for _, id := range slices.Sorted(maps.Keys(decisions)) {
			if !yield(proof.Decision{Item: id, Disposition: decisions[id]}, nil) {
				return
			}
		}
	}
}

func (s *scene) options() proof.Options {
	return proof.Options{Actor: "counsel@firm", Decisions: &proof.Decisions{Reviewed: inOrder(s.reviewed), Produced: inOrder(s.produced)}}
}

func (s *scene) ledger() *ledger.Ledger { return &ledger.Ledger{Table: s.Table, Actor: "test"} }

func (s *scene) change(item *evidence.Record, edit func(*evidence.Record)) {
	s.Edit(item.ItemID, ledger.Committed, func(row *ledger.Row) {
		edit(&row.Item.Record)
		*item = row.Item.Record
	})
}

func (s *scene) receipt() string {
	s.t.Helper()
	dir := s.t.TempDir()
	_, err := proof.WriteReceipt(s.t.Context(), s.Matter, dir, s.options())
	s.Must(err)
	return dir
}

func (s *scene) request(names ...string) *census.Request {
	request, err := census.ParseRequest(strings.NewReader(strings.Join(names, "\n")))
	s.Must(err)
	return request
}

func (s *scene) opening(names ...string) string {
	s.t.Helper()
	dir := s.t.TempDir()
	_, err := proof.WriteOpening(s.t.Context(), s.Matter, dir, s.request(names...), s.options())
	s.Must(err)
	return dir
}

// token finds an item's token in the listings that the ledger holds.
func (s *scene) token(item *evidence.Record) census.Token {
	entries, err := s.Memory.Feed(s.t.Context(), 0)
	s.Must(err)
	for _, entry := range entries {
		if _, rest, found := strings.Cut(string(entry.JSON), string(item.ItemID)+" "); found {
			return census.Token(strings.Fields(rest)[0])
		}
	}
	s.t.Fatalf("%s is in no listing", item.Path)
	return ""
}

// A document is one to be produced. A native's content is its name, as exporttest makes it.
type document struct {
	item    *evidence.Record
	outcome record.Outcome
}

// record writes a production's files, and records it as `custody produce` does.
func (s *scene) record(documents ...document) string {
	ctx := s.t.Context()
	dir := s.t.TempDir()
	s.productions++
	p := &record.Production{Number: s.productions, Prefix: "ABC"}
	s.Must(record.Begin(ctx, s.ledger(), p))
	files := record.NewList[record.File]("")
	defer files.Close()
	add := func(file record.File, content string) {
		file.SHA256 = evidence.SumSHA256([]byte(content))
		s.Must(sample.Write(dir, sample.File{Name: file.Path, Data: []byte(content)}))
		s.Must(files.Add(&file))
	}
	for i, d := range documents {
		bates := fmt.Sprintf("ABC%06d", 2*i+1)
		file := record.File{BegBates: bates, EndBates: fmt.Sprintf("ABC%06d", 2*i+2), Item: d.item.ItemID, Outcome: d.outcome}
		file.Path = "IMAGES/" + bates + ".pdf"
		file.Role = record.ImageFile
		add(file, "the pages of "+bates)
		if d.outcome == record.Native {
			file.Path = "NATIVES/" + bates + ".txt"
			file.Role = record.NativeFile
			add(file, d.item.Name)
		}
		switch d.outcome {
		case record.Native, record.Produced:
			s.produced[d.item.ItemID] = census.Produced
		case record.Redacted, record.Withheld:
			s.produced[d.item.ItemID] = census.Disposition(d.outcome)
		}
	}
	add(record.File{Path: p.LoadFile(), Role: record.LoadFile}, "the load file")
	s.Must(files.End())
	s.Must(files.Store(ctx, s.Derived))
	served, err := record.SumServed(files.All())
	s.Must(err)
	p.Served = served
	p.Files = files.Digest()
	p.Finished = ledger.Now()
	s.Must(record.Finish(ctx, s.ledger(), p))
	return dir
}

func (s *scene) production(documents ...document) string {
	s.t.Helper()
	dir := s.record(documents...)
	_, err := proof.WriteForProduction(s.t.Context(), s.Matter, dir, s.options())
	s.Must(err)
	return dir
}

// verify checks a proof as the other side does, and requires the second verifier to agree.
func (s *scene) verify(dir string, options check.Options) (*check.Result, string) {
	s.t.Helper()
	options.Key = s.Key()
	result, err := check.Folder(s.t.Context(), dir, options)
	s.Must(err)
	problems := strings.Join(result.FirstProblems, "\n")
	counts, err := verifyIndependently(dir, s.Key().String(), options.Since)
	if (err == nil) != (result.Problems == 0) && options.Asked == nil {
		s.t.Errorf("the second verifier says %v, and ours says %q", err, problems)
	}
	for disposition, count := range counts {
		if err == nil && result.Dispositions[census.Disposition(disposition)] != count {
			s.t.Errorf("the second verifier counts %v, and ours %v", counts, result.Dispositions)
		}
	}
	return result, problems
}

// sound requires a proof to verify, and to agree with a new export.
func (s *scene) sound(dir string, options check.Options) *check.Result {
	s.t.Helper()
	result, problems := s.verify(dir, options)
	problems = cmp.Or(problems, s.crosscheck(s.export(), dir))
	if problems != "" {
		s.t.Fatal(problems)
	}
	return result
}

func (s *scene) export() string {
	dir := s.t.TempDir()
	_, err := export.ToFolder(s.t.Context(), s.Matter, dir, export.Options{})
	s.Must(err)
	_, err = verify.Folder(s.t.Context(), dir, verify.Options{Key: s.Key(), Problem: func(problem string) { s.t.Error(problem) }})
	s.Must(err)
	return dir
}

func (s *scene) crosscheck(exportDir, dir string) (problems string) {
	options := crosscheck.Options{Key: s.Key(), Problem: func(problem string) { problems += problem + "\n" }}
	_, err := crosscheck.Folders(s.t.Context(), exportDir, dir, options)
	s.Must(err)
	return problems
}

func (s *scene) read(path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	s.Must(err)
	return string(data)
}

func (s *scene) write(dir, name, content string) {
	s.Must(sample.Write(dir, sample.File{Name: name, Data: []byte(content)}))
}

// ownFolder returns where a proof's own files are.
func ownFolder(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, census.Folder)); err == nil {
		return filepath.Join(dir, census.Folder)
	}
	return dir
}

// editCensus changes a proof's lines, as only the key's holder can.
func (s *scene) editCensus(dir string, edit func(lines map[census.Token]*census.Line)) {
	dir = ownFolder(dir)
	lines := map[census.Token]*census.Line{}
	for _, text := range strings.Fields(s.read(dir, census.CensusFile))[1:] {
		line, err := census.ParseLine(text)
		s.Must(err)
		lines[line.Token] = &line
	}
	edit(lines)
	text := census.Columns + "\n"
	for _, token := range slices.Sorted(maps.Keys(lines)) {
		text += lines[token].String() + "\n"
	}
	s.write(dir, census.CensusFile, text)
	s.signAgain(dir, func(*census.Header) {})
}

// signAgain makes the header fit whatever the files now hold, signs it and returns it.
func (s *scene) signAgain(dir string, edit func(*census.Header)) string {
	dir = ownFolder(dir)
	var header census.Header
	s.Must(json.Unmarshal([]byte(s.read(dir, census.HeaderFile)), &header))
	header.Lines = int64(strings.Count(s.read(dir, census.CensusFile), "\n") - 1)
	digests := map[string]*evidence.Digest{
		census.CensusFile: &header.Census, census.FilesFile: &header.Files, census.OpenedFile: &header.Opened,
	}
	for name, digest := range digests {
		if *digest != "" {
			*digest = evidence.SumSHA256([]byte(s.read(dir, name)))
		}
	}
	edit(&header)
	data, err := json.Marshal(header)
	s.Must(err)
	s.write(dir, census.HeaderFile, string(data))
	text := census.Signed{Format: header.Format, Origin: header.Origin, Header: evidence.SumSHA256(data)}.Text()
	signed, err := s.Key().Sign(s.t.Context(), s.Matter, text)
	s.Must(err)
	s.write(dir, census.SignatureFile, string(signed))
	return string(data)
}

// A dispute is a scene with a receipt, and then a production of part of a mailbox.
type dispute struct {
	*scene
	mailbox, native, redacted, withheld, noHit, other *evidence.Record
	first, served                                     string
}

func newDispute(t testing.TB) *dispute {
	d := &dispute{scene: newScene(t)}
	d.mailbox = d.Root("ann/mail.mbox", "ann/mail.mbox")
	d.change(d.mailbox, func(r *evidence.Record) { r.Kind = evidence.Container })
	d.native = d.Child(d.mailbox, "prices", evidence.Extracted)
	d.redacted = d.Child(d.mailbox, "payroll", evidence.Extracted)
	d.withheld = d.Child(d.mailbox, "advice", evidence.Extracted)
	d.noHit = d.Child(d.mailbox, "lunch", evidence.Extracted)
	d.change(d.noHit, func(r *evidence.Record) { r.EmailMessageID = "<Lunch@example.com>" })
	d.Declare(d.mailbox, "prices", "payroll", "advice", "lunch")
	d.other = d.Root("bob/notes.txt", "lunch")
	d.first = d.receipt()

	d.reviewed[d.noHit.ItemID] = census.NoHit
	d.reviewed[d.other.ItemID] = census.NotProduced
	d.served = d.production(
		document{item: d.native, outcome: record.Native},
		document{item: d.redacted, outcome: record.Redacted},
		document{item: d.withheld, outcome: record.Withheld},
	)
	return d
}

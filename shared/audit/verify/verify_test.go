package verify_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/audit/derive"
	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/manifest"
	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/memstore"
	"custody/shared/evidence"
	"custody/shared/matter"
)

const (
	logFile    = "log/000000.jsonl"
	itemsFile  = "items/000000.parquet"
	eventsFile = "events/000000.parquet"
)

// A scene is a sound export, and the means to damage it.
type scene struct {
	*exporttest.Case
	t       testing.TB
	dir     string
	options verify.Options
}

func newScene(t testing.TB) *scene {
	s := &scene{Case: exporttest.New(t), t: t, dir: t.TempDir()}
	s.Archive("x.zip", "first", "second", "third")
	s.Bury(s.Root("dead.txt", "dead").ItemID, "connection reset")
	s.Edit(evidence.DeriveID("delivery"), "delivered", func(row *ledger.Row) {
		row.Class = "delivery"
		row.Data = []byte(`{"volume":7}`)
	})
	s.options.Key = s.Key()
	s.export()
	return s
}

func (s *scene) export() seal.Checkpoint {
	result, err := export.ToFolder(s.t.Context(), s.Matter, s.dir, export.Options{})
	s.Must(err)
	return result.Checkpoint
}

func (s *scene) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.Must(err)
	return string(data)
}

func (s *scene) write(name, content string) {
	s.Must(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *scene) replace(name, from, to string) {
	s.write(name, strings.Replace(s.read(name), from, to, 1))
}

func (s *scene) editLog(edit func([]string) []string) {
	s.write(logFile, strings.Join(edit(slices.Collect(strings.Lines(s.read(logFile)))), ""))
}

// editRows rewrites a table, and signs the index again.
func (s *scene) editRows(name string, columns []manifest.Column, edit func([]string) []string) {
	var rows []string
	file := strings.NewReader(s.read(name))
	for row, err := range manifest.ReadParquet(file, file.Size(), columns) {
		s.Must(err)
		rows = append(rows, string(row))
	}
	var out strings.Builder
	w := manifest.NewParquetWriter(&out, columns)
	for _, row := range edit(rows) {
		s.Must(w.Write(manifest.Row(row)))
	}
	s.Must(w.Close())
	s.write(name, out.String())
	s.signIndex(evidence.Format)
}

func (s *scene) editItems(edit func([]string) []string) {
	s.editRows(itemsFile, manifest.ItemColumns(evidence.Format), edit)
}

func replacing(from, to string) func([]string) []string {
	return func(all []string) []string {
		for i := range all {
			all[i] = strings.ReplaceAll(all[i], from, to)
		}
		return all
	}
}

func dropping(text string) func([]string) []string {
	return func(all []string) []string {
		at := slices.IndexFunc(all, func(s string) bool { return strings.Contains(s, text) })
		return slices.Delete(all, at, at+1)
	}
}

func (s *scene) sign(name, text string) {
	signed, err := s.Key().Sign(s.t.Context(), s.Matter, text)
	s.Must(err)
	s.write(name, string(signed))
}

func (s *scene) signIndex(format int) {
	var index string
	for line := range strings.Lines(s.read(derive.IndexFile)) {
		name := strings.Fields(line)[1]
		index += fmt.Sprintf("%s  %s\n", evidence.SumSHA256([]byte(s.read(name))), name)
	}
	s.write(derive.IndexFile, index)
	size := int64(strings.Count(s.read(logFile), "\n"))
	statement := derive.Statement{Format: format, Origin: "custody/test", Size: size, Index: evidence.SumSHA256([]byte(index))}
	s.sign(derive.SignatureFile, statement.Text())
}

// forgeLog rewrites the log as only the key's holder can.
func (s *scene) forgeLog(edit func([]string) []string) {
	s.editLog(edit)
	var tree seal.Tree
	for line := range strings.Lines(s.read(logFile)) {
		tree.Add([]byte(strings.TrimSuffix(line, "\n")))
	}
	s.sign(seal.CheckpointFile, fmt.Sprintf("custody/test\n%d\n%s\n", tree.Size(), tree.Root()))
	s.signIndex(evidence.Format)
}

func (s *scene) verify() (result *verify.Result, problems string) {
	s.options.Problem = func(problem string) { problems += problem + "\n" }
	result, err := verify.Folder(s.t.Context(), s.dir, s.options)
	s.Must(err)
	return result, problems
}

func TestASoundExport(t *testing.T) {
	s := newScene(t)
	s.options.Since = new(s.export())
	s.options.Data = s.Matter
	s.Archive("y.zip", "first")
	s.export()
	result, problems := s.verify()
	// Three roots, three children, and the text of each. One child is there twice.
	intact := strings.Contains(result.Summary(), "9 entries under the earlier checkpoint are intact, and 3 follow")
	if result.Problems != 0 || result.Items != 7 || result.Objects != 12 || !intact {
		t.Errorf("%+v\n%s%s", result, problems, result.Summary())
	}
	var data []string
	events := strings.NewReader(s.read(eventsFile))
	for row, err := range manifest.ReadParquet(events, events.Size(), manifest.EventColumns(evidence.Format)) {
		s.Must(err)
		data = append(data, row.Show(manifest.EventColumns(evidence.Format), "data"))
	}
	if !slices.Contains(data, `"{\"volume\":7}"`) {
		t.Errorf("another class's data was not carried through: %v", data)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for name, test := range map[string]struct {
		damage func(*scene)
		// count is the number of problems, or 0 for however many.
		count int64
		says  []string
	}{
		"an altered row": {
			damage: func(s *scene) {
				index := s.read(derive.IndexFile)
				signature := s.read(derive.SignatureFile)
				s.editItems(replacing("second", "sekond"))
				s.write(derive.IndexFile, index)
				s.write(derive.SignatureFile, signature)
			},
			count: 2,
			says:  []string{itemsFile + ": it was altered", `name is "sekond", not "second"`},
		},
		"an altered row, signed again": {
			damage: func(s *scene) { s.editItems(replacing("second", "sekond")) },
			count:  1,
			says:   []string{`("x.zip/second") differs from the log`},
		},
		"a dropped child": {
			damage: func(s *scene) { s.editItems(dropping("first")) },
			count:  1,
			says:   []string{`("x.zip/first") was dropped`},
		},
		"a repeated row": {
			damage: func(s *scene) { s.editItems(func(r []string) []string { return append(r, r[0]) }) },
			count:  1,
			says:   []string{`("dead.txt") was added`},
		},
		"rows out of order": {
			damage: func(s *scene) { s.editItems(func(r []string) []string { slices.Reverse(r); return r }) },
			count:  1,
			says:   []string{"not in the order"},
		},
		"an altered event": {
			damage: func(s *scene) {
				s.editRows(eventsFile, manifest.EventColumns(evidence.Format), replacing("reset", "fine!"))
			},
			count: 1,
			says:  []string{"event 2 of", `detail is "connection fine!"`},
		},
		"a hidden dead letter": {
			damage: func(s *scene) {
				s.write(derive.DeadLettersFile, "")
				s.signIndex(evidence.Format)
			},
			count: 1,
			says:  []string{`("dead.txt") was dropped`},
		},
		"an altered report": {
			damage: func(s *scene) {
				s.replace(derive.ReportFile, `"problem"`, `"done"`)
				s.signIndex(evidence.Format)
			},
			count: 1,
			says:  []string{"reconciliation.json is not", `\"state\": \"done\"`},
		},
		"an altered summary": {
			damage: func(s *scene) {
				s.write(derive.ReportTextFile, "Done.")
				s.signIndex(evidence.Format)
			},
			count: 1,
			says:  []string{"reconciliation.txt is not"},
		},
		"a shortened log": {
			damage: func(s *scene) { s.editLog(dropping("delivered")) },
			says:   []string{"the log was shortened: it has 8 entries"},
		},
		"a lengthened log": {
			damage: func(s *scene) { s.editLog(func(l []string) []string { return append(l, l[0]) }) },
			count:  3,
			says:   []string{"the log was added to"},
		},
		"a log cut in a line": {
			damage: func(s *scene) { s.write(logFile, s.read(logFile)[:500]) },
			says:   []string{"a line has no end"},
		},
		"an altered log": {
			damage: func(s *scene) {
				s.editLog(replacing("reset", "fine!"))
				s.signIndex(evidence.Format)
			},
			says: []string{"the log was altered"},
		},
		"a newer event": {
			damage: func(s *scene) { s.editLog(replacing(`"format":2`, `"format":3`)) },
			says:   []string{"Entry 0 of the log is not an event"},
		},
		"a child dropped from a forged log": {
			damage: func(s *scene) { s.forgeLog(dropping("x.zip/first")) },
			says:   []string{`("x.zip/first") was added`, "reconciliation.json is not"},
		},
		"a gap": {
			damage: func(s *scene) { s.forgeLog(dropping(`"path":"x.zip"`)) },
			says:   []string{"gap: event 1 of"},
		},
		"a conflicting duplicate": {
			damage: func(s *scene) {
				s.forgeLog(func(l []string) []string { return append(l, strings.Replace(l[0], "test", "else", 1)) })
			},
			says: []string{"Entry 9 of the log conflicts"},
		},
		"swapped files": {
			damage: func(s *scene) {
				items := s.read(itemsFile)
				s.write(itemsFile, s.read(eventsFile))
				s.write(eventsFile, items)
			},
			says: []string{itemsFile + ": it was altered or swapped", eventsFile + ": it was altered or swapped", "its columns are not"},
		},
		"an added file": {
			damage: func(s *scene) { s.write("items/.partial-1\n", "") },
			count:  1,
			says:   []string{`items/.partial-1\n: it was added`},
		},
		"an added part": {
			damage: func(s *scene) { s.write("items/000001.parquet", s.read(itemsFile)) },
			count:  6,
			says:   []string{"not in the signed index"},
		},
		"a removed file": {
			damage: func(s *scene) { s.Must(os.Remove(filepath.Join(s.dir, seal.CheckpointFile))) },
			count:  1,
			says:   []string{"checkpoint: it is missing"},
		},
		"no signature": {
			damage: func(s *scene) { s.Must(os.Remove(filepath.Join(s.dir, derive.SignatureFile))) },
			count:  1,
			says:   []string{"was interrupted"},
		},
		"an altered index": {
			damage: func(s *scene) { s.write(derive.IndexFile, s.read(derive.IndexFile)+"x\n") },
			count:  2,
			says:   []string{"not the index that was signed"},
		},
		"a format of its own": {
			damage: func(s *scene) { s.replace(derive.SignatureFile, "export 2", "export 3") },
			count:  2,
			says:   []string{"does not match its text"},
		},
		"a wrong key": {
			damage: func(s *scene) {
				s.Matter.Key = matter.LocalKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32)))
				s.options.Key = s.Key()
			},
			count: 2,
			says:  []string{"index.sig: it is signed by another key", "checkpoint: it is signed by another key"},
		},
		"a rewritten history": {
			damage: func(s *scene) {
				other := exporttest.New(s.t)
				other.Root("other", "")
				result, err := export.ToMatter(s.t.Context(), other.Matter, export.Options{})
				s.Must(err)
				s.options.Since = &result.Checkpoint
			},
			count: 1,
			says:  []string{"history was rewritten: the log's first 2 entries"},
		},
		"an older export": {
			damage: func(s *scene) {
				s.Root("later", "")
				result, err := export.ToMatter(s.t.Context(), s.Matter, export.Options{})
				s.Must(err)
				s.options.Since = &result.Checkpoint
			},
			count: 1,
			says:  []string{"covers 10 entries, and this log has only 9"},
		},
		"stored bytes": {
			damage: func(s *scene) {
				s.options.Data = s.Matter
				s.Evidence = new(memstore.Evidence)
				s.Store("acme/x.zip", "x.zap")
				s.Must(s.Derived.Delete(s.t.Context(), store.BlobKey(evidence.SumSHA256([]byte("first")))))
				s.Must(s.Derived.Put(s.t.Context(), store.BlobKey(evidence.SumSHA256([]byte("THIRD"))), strings.NewReader("3")))
			},
			count: 4,
			says:  []string{`("acme/x.zip") was altered`, `("acme/dead.txt") is missing`, `("acme/x.zip/first") is missing`, "the stored text of"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			test.damage(s)
			result, problems := s.verify()
			if test.count > 0 && result.Problems != test.count || !strings.Contains(result.Summary(), "FAILED") {
				t.Errorf("want %d problems, got:\n%s", test.count, problems)
			}
			for _, text := range test.says {
				if !strings.Contains(problems, text) {
					t.Errorf("want %q, got:\n%s", text, problems)
				}
			}
		})
	}
}

func TestNoVerdict(t *testing.T) {
	s := newScene(t)
	if _, err := verify.Folder(t.Context(), t.TempDir(), s.options); err == nil || !strings.Contains(err.Error(), "is not an export") {
		t.Errorf("an empty folder: %v", err)
	}
	s.signIndex(evidence.Format + 1)
	_, err := verify.Folder(t.Context(), s.dir, s.options)
	if _, newer := errors.AsType[*evidence.NewerFormat](err); !newer {
		t.Errorf("a later format: %v", err)
	}
}

// Whatever one file is replaced with, there is a verdict, and it is against.
func FuzzFile(f *testing.F) {
	s := newScene(f)
	names := append(derive.SingleFiles(), derive.IndexFile, derive.SignatureFile, logFile)
	for i, name := range names {
		f.Add(uint8(i), []byte(s.read(name)+"x"))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		name := names[int(which)%len(names)]
		genuine := s.read(name)
		s.write(name, string(data))
		defer s.write(name, genuine)
		result, err := verify.Folder(t.Context(), s.dir, s.options)
		// A note may carry further signatures, and the signature's own is not in the index.
		if err != nil || result.Problems == 0 && string(data) != genuine && name != derive.SignatureFile {
			t.Fatalf("%s: %+v, %v", name, result, err)
		}
	})
}

func TestAnotherReleaseMayRewordTheReportButNotChangeItsFacts(t *testing.T) {
	s := newScene(t)
	s.replace(derive.FormatFile, `"release":"`, `"release":"before `)
	s.replace(derive.ReportFile, "is a dead letter", "was given up on")
	s.replace(derive.ReportTextFile, "is a dead letter", "was given up on")
	s.signIndex(evidence.Format)
	if result, problems := s.verify(); problems != "" || !strings.Contains(result.Summary(), "not its sentences or reconciliation.txt") {
		t.Errorf("%s%s", problems, result.Summary())
	}
	s.replace(derive.ReportFile, `"dead_letter": 1`, `"dead_letter": 0`)
	s.signIndex(evidence.Format)
	if _, problems := s.verify(); !strings.Contains(problems, `dead_letter\": 0`) {
		t.Errorf("a changed count gave %q", problems)
	}
}

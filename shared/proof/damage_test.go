package proof_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
	"custody/shared/proof/sealed"
)

const (
	imageFile  = "IMAGES/ABC000003.pdf"
	nativeFile = "NATIVES/ABC000001.txt"
)

type censusLines = map[census.Token]*census.Line

func (d *dispute) replace(name, from, to string) {
	d.write(d.served, name, strings.ReplaceAll(d.read(d.served, name), from, to))
}

// editLine changes one item's line in the served proof, and signs it again.
func (d *dispute) editLine(item *evidence.Record, edit func(*census.Line)) {
	d.editCensus(d.served, func(lines censusLines) { edit(lines[d.token(item)]) })
}

// dropChild removes the line of the mail with no hit, and makes the mailbox balance without it.
func (d *dispute) dropChild() {
	d.editCensus(d.served, func(lines censusLines) {
		delete(lines, d.token(d.noHit))
		lines[d.token(d.mailbox)].Children--
	})
}

// swapNative serves another file as the native, and lists that one's digest.
func (d *dispute) swapNative() {
	d.write(d.served, nativeFile, "other prices")
	d.replace("proof/files.jsonl", string(d.native.SHA256), string(evidence.SumSHA256([]byte("other prices"))))
	d.signAgain(d.served, func(*census.Header) {})
}

// editFile changes one line of the served list of files, and signs the proof again.
func (d *dispute) editFile(path string, edit func(*census.File)) {
	var list string
	for line := range strings.Lines(d.read(d.served, "proof/files.jsonl")) {
		var file census.File
		d.Must(json.Unmarshal([]byte(line), &file))
		if file.Path == path {
			edit(&file)
		}
		data, err := json.Marshal(file)
		d.Must(err)
		list += string(data) + "\n"
	}
	d.write(d.served, "proof/files.jsonl", list)
	d.signAgain(d.served, func(*census.Header) {})
}

// disguise swaps the native, and serves it at a path under a role that needs no commitment.
func disguise(role, path string) func(*dispute) {
	return func(d *dispute) {
		d.swapNative()
		d.Must(os.Remove(filepath.Join(d.served, nativeFile)))
		d.write(d.served, path, "other prices")
		d.editFile(nativeFile, func(file *census.File) {
			file.Path = path
			file.Role = role
			file.Native = nil
		})
	}
}

// swapNativeAndCommitment also changes the native's line, so that the other file fits it.
func (d *dispute) swapNativeAndCommitment() {
	d.swapNative()
	d.editFile(nativeFile, func(file *census.File) {
		d.editLine(d.native, func(line *census.Line) { line.Commitment = file.Native.Commitment(line.Token, file.SHA256) })
	})
}

// openFalsely serves an opening of the mail with no hit, as edit leaves it.
func (d *dispute) openFalsely(edit func(*census.Opened)) census.Opened {
	d.served = d.opening(string(d.noHit.ItemID))
	var opened census.Opened
	d.Must(json.Unmarshal([]byte(d.read(d.served, census.OpenedFile)), &opened))
	edit(&opened)
	data, err := json.Marshal(opened)
	d.Must(err)
	d.write(d.served, census.OpenedFile, string(data)+"\n")
	d.signAgain(d.served, func(*census.Header) {})
	return opened
}

// commitFalsely also changes the line, so that the false opening fits it.
func (d *dispute) commitFalsely() {
	opened := d.openFalsely(func(o *census.Opened) { o.Record.Path = "harmless.txt" })
	d.editLine(d.noHit, func(line *census.Line) { line.Commitment = opened.Commitment(line.Token) })
}

func TestDamageIsNamed(t *testing.T) {
	for _, test := range []struct {
		name   string
		damage func(*dispute)
		says   string
	}{
		{name: "an altered file", damage: func(d *dispute) { d.write(d.served, imageFile, "x") }, says: imageFile + ": it was altered"},
		{
			name:   "an absent file",
			damage: func(d *dispute) { d.Must(os.Remove(filepath.Join(d.served, imageFile))) },
			says:   imageFile + ": it is missing",
		},
		{name: "an added file", damage: func(d *dispute) { d.write(d.served, "IMAGES/more.pdf", "") }, says: "IMAGES/more.pdf: it was added"},
		{name: "a file added to the proof", damage: func(d *dispute) { d.write(d.served, "proof/a/b", "") }, says: "proof/a: it was added"},
		{name: "an altered load file", damage: func(d *dispute) { d.write(d.served, "PROD001.dat", "") }, says: "PROD001.dat: it was altered"},
		{name: "a swapped native", damage: func(d *dispute) { d.write(d.served, nativeFile, "") }, says: "it was altered or swapped"},
		{name: "a swapped native, signed again", damage: (*dispute).swapNative, says: "does not have the digest that its line commits to"},
		{name: "a swapped native called an image", damage: disguise("image", nativeFile), says: nativeFile + `: it is listed with the role`},
		{name: "a swapped native called text", damage: disguise("text", nativeFile), says: `with the role "text"`},
		{name: "a swapped native of an unknown role", damage: disguise("Native", nativeFile), says: `with the role "Native"`},
		{name: "a swapped native called a load file", damage: disguise("load_file", nativeFile), says: "does not describe a file"},
		{name: "a swapped native among the images", damage: disguise("image", "IMAGES/ABC000001.xlsx"), says: `with the role "image"`},
		{name: "a swapped native in another folder", damage: disguise("image", "FILES/ABC000001.pdf"), says: `with the role "image"`},
		{
			name:   "an altered census",
			damage: func(d *dispute) { d.replace("proof/census.csv", "no_hit", "duplicate") },
			says:   "proof/census.csv: it was altered",
		},
		{
			name:   "an altered header",
			damage: func(d *dispute) { d.replace("proof/proof.json", "PROD001", "PROD002") },
			says:   "is not the header that was signed",
		},
		{
			name:   "no signature",
			damage: func(d *dispute) { d.Must(os.Remove(filepath.Join(d.served, "proof/proof.sig"))) },
			says:   "proof/proof.sig: it is missing",
		},
		{
			name:   "a wrong key",
			damage: func(d *dispute) { d.Matter.Key = matter.LocalKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, 32))) },
			says:   "it is signed by another key",
		},
		{
			name: "a receipt in place of the production's proof",
			damage: func(d *dispute) {
				d.Must(os.RemoveAll(ownFolder(d.served)))
				d.Must(os.CopyFS(filepath.Join(d.served, census.Folder), os.DirFS(d.first)))
			},
			says: "vouches for none of the files beside it",
		},
		{
			name:   "an item dropped after the receipt",
			damage: func(d *dispute) { d.editCensus(d.served, func(lines censusLines) { delete(lines, d.token(d.other)) }) },
			says:   "was dropped: the earlier proof has it (document, not_delivered)",
		},
		{
			name:   "a container's child dropped",
			damage: func(d *dispute) { d.editCensus(d.served, func(lines censusLines) { delete(lines, d.token(d.noHit)) }) },
			says:   "does not balance: it holds 4 items, and 3 lines came out of it",
		},
		{name: "a child dropped, and the count put right", damage: (*dispute).dropChild, says: "was dropped"},
		{
			name: "a container dropped",
			damage: func(d *dispute) {
				d.editCensus(d.served, func(lines censusLines) { delete(lines, d.token(d.mailbox)) })
			},
			says: "which has no line",
		},
		{
			name: "a line that is its own parent",
			damage: func(d *dispute) {
				d.editLine(d.noHit, func(line *census.Line) { line.Parent = line.Token })
			},
			says: "has depth 1, and its parent",
		},
		{
			name: "a child moved to another file",
			damage: func(d *dispute) {
				d.editCensus(d.served, func(lines censusLines) {
					lines[d.token(d.noHit)].Parent = d.token(d.other)
					lines[d.token(d.other)].Children++
					lines[d.token(d.mailbox)].Children--
				})
			},
			says: "was moved",
		},
		{
			name: "a child that hides its file's mismatch",
			damage: func(d *dispute) {
				d.editLine(d.mailbox, func(line *census.Line) { line.Integrity = evidence.Mismatch })
			},
			says: `has the integrity "matched", and its parent`,
		},
		{
			name:   "an item said never to have come",
			damage: func(d *dispute) { d.editLine(d.other, func(line *census.Line) { line.Disposition = census.Missing }) },
			says:   "says that it never came",
		},
		{
			name:   "an item with no disposition",
			damage: func(d *dispute) { d.editLine(d.other, func(line *census.Line) { line.Disposition = "" }) },
			says:   "does not have one known disposition",
		},
		{
			name: "an item with two dispositions",
			damage: func(d *dispute) {
				d.editCensus(d.served, func(lines censusLines) {
					second := *lines[d.token(d.other)]
					second.Disposition = census.Produced
					lines[second.Token+"2"] = &second
				})
			},
			says: "is repeated or out of order",
		},
		{
			name: "a withheld document counted as produced",
			damage: func(d *dispute) {
				d.editLine(d.withheld, func(line *census.Line) { line.Disposition = census.Produced })
			},
			says: "it went out as withheld",
		},
		{
			name:   "a line opened to another path",
			damage: func(d *dispute) { d.openFalsely(func(o *census.Opened) { o.Record.Path = "harmless.txt" }) },
			says:   `is opened falsely: the record shown, "harmless.txt"`,
		},
		{
			name:   "one line's opening given for another",
			damage: func(d *dispute) { d.openFalsely(func(o *census.Opened) { o.Token = d.token(d.other) }) },
			says:   "is opened falsely",
		},
		{name: "a false opening, and a line changed to fit", damage: (*dispute).commitFalsely, says: "that the earlier proof commits to"},
		{
			name:   "a history without the receipt",
			damage: func(d *dispute) { d.signAgain(d.served, func(h *census.Header) { h.Earlier = nil }) },
			says:   "history was rewritten",
		},
		{name: "a later proof given as the earlier", damage: func(d *dispute) { d.first = d.receipt() }, says: "this proof is the older one"},
		{
			name:   "a damaged earlier proof",
			damage: func(d *dispute) { d.write(d.first, census.CensusFile, census.Columns+"\n") },
			says:   "the earlier proof's census.csv: it was altered",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDispute(t)
			test.damage(d)
			result, problems := d.verify(d.served, check.Options{Since: d.first})
			if !strings.Contains(problems, test.says) || !strings.Contains(result.Statement().Verdict, "FAILED") {
				t.Errorf("want %q, got:\n%s", test.says, problems)
			}
		})
	}
}

func TestANativeIsSaidToBeOnlyWhatWasChecked(t *testing.T) {
	for _, test := range []struct {
		name    string
		prepare func(*dispute)
		says    []string
	}{
		{
			name:    "swapped with its commitment",
			prepare: (*dispute).swapNativeAndCommitment,
			says: []string{
				"Caution: The native " + nativeFile + " may have been swapped", "verify the opening with --since the earlier proof",
				"1 native file has a record that differs", "It committed to another record for this line",
			},
		},
		{
			name:    "with no earlier proof",
			prepare: func(d *dispute) { d.first = "" },
			says:    []string{"1 native file has the digest that this proof commits to. To check that against the receipt"},
		},
		{
			name: "received after the earlier proof",
			prepare: func(d *dispute) {
				d.served = d.production(document{item: d.Root("late", "late"), outcome: record.Native})
			},
			says: []string{"1 native file has come since the earlier proof"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDispute(t)
			test.prepare(d)
			result, _ := d.verify(d.served, check.Options{Since: d.first, Bates: "ABC000001"})
			requireText(t, result, test.says...)
			if result.Production.Unchanged > 0 || result.Chain.InEarlier {
				t.Errorf("the native is tied to the receipt: %+v", result.Production)
			}
		})
	}
}

func TestANewerFormatAccusesNoOne(t *testing.T) {
	d := newDispute(t)
	d.signAgain(d.served, func(h *census.Header) { h.Format++ })
	_, err := check.Folder(t.Context(), d.served, check.Options{Key: d.Key()})
	if _, newer := errors.AsType[*evidence.NewerFormat](err); !newer {
		t.Errorf("got %v", err)
	}
}

// putInLog records the served proof as the matter's next, as a dishonest program would have
// from the start. It takes over the last genuine proof's listing, and adds entries to it.
func (d *dispute) putInLog(edit func(*census.Header, *sealed.Proof), entries ...sealed.Entry) {
	var p *sealed.Proof
	header := d.signAgain(d.served, func(h *census.Header) {
		row, err := d.Table.Load(d.t.Context(), sealed.ProofID(h.Number()))
		d.Must(err)
		p, err = sealed.DecodeProof(row.Data)
		d.Must(err)
		h.Earlier = append(h.Earlier, p.Digest())
		if edit != nil {
			edit(h, p)
		}
	})
	var parsed census.Header
	d.Must(json.Unmarshal([]byte(header), &parsed))
	p.Header = header
	add := func(id evidence.ItemID, event ledger.EventType, value any) {
		data, err := json.Marshal(value)
		d.Must(err)
		d.Edit(id, event, func(row *ledger.Row) {
			row.Class = sealed.Class
			row.Data = data
		})
	}
	add(p.Listing, sealed.Listed, sealed.Listing{Items: entries})
	add(sealed.ProofID(parsed.Number()), sealed.Proved, p)
}

func TestAnExportShowsACensusThatWasFalseFromTheStart(t *testing.T) {
	for _, test := range []struct {
		name  string
		forge func(*dispute)
		says  string
	}{
		{name: "a proof that the log does not know", forge: (*dispute).dropChild, says: "not the one that the log recorded"},
		{
			name: "an item left out",
			forge: func(d *dispute) {
				d.dropChild()
				d.putInLog(nil)
			},
			says: `("acme/ann/mail.mbox/lunch") was left out`,
		},
		{
			name: "two items under one token",
			forge: func(d *dispute) {
				entry := sealed.Entry{Item: d.noHit.ItemID, Token: d.token(d.withheld), Disposition: census.Withheld}
				d.dropChild()
				d.putInLog(nil, entry)
			},
			says: "has no line of its own",
		},
		{
			name: "a line invented",
			forge: func(d *dispute) {
				d.editCensus(d.served, func(lines censusLines) {
					invented := *lines[d.token(d.other)]
					invented.Token = census.Token(strings.Repeat("a", 20))
					lines[invented.Token] = &invented
				})
				d.putInLog(nil)
			},
			says: "was invented",
		},
		{
			name: "a false integrity",
			forge: func(d *dispute) {
				d.editLine(d.other, func(line *census.Line) { line.Integrity = evidence.Unlisted })
				d.putInLog(nil)
			},
			says: `("acme/bob/notes.txt") is false`,
		},
		{
			name: "a false parent",
			forge: func(d *dispute) {
				d.editCensus(d.served, func(lines censusLines) {
					lines[d.token(d.noHit)].Parent = d.token(d.other)
					lines[d.token(d.other)].Children++
					lines[d.token(d.mailbox)].Children--
				})
				d.putInLog(nil)
			},
			says: `("acme/ann/mail.mbox/lunch") is false`,
		},
		{
			name: "a disposition that the log does not have",
			forge: func(d *dispute) {
				d.editLine(d.other, func(line *census.Line) { line.Disposition = census.Duplicate })
				d.putInLog(nil)
			},
			says: `disposition "duplicate", and the log has`,
		},
		{
			name: "a document passed off as a container",
			forge: func(d *dispute) {
				d.editLine(d.other, func(line *census.Line) { line.Disposition = census.Container })
				d.putInLog(nil, sealed.Entry{Item: d.other.ItemID, Token: d.token(d.other), Disposition: census.Container})
			},
			says: "cannot have the disposition container",
		},
		{
			name: "a commitment to a false record",
			forge: func(d *dispute) {
				d.commitFalsely()
				d.putInLog(nil)
			},
			says: "which is not the log's record",
		},
		{
			name: "a commitment to a false native",
			forge: func(d *dispute) {
				d.swapNativeAndCommitment()
				d.putInLog(nil)
			},
			says: `("acme/ann/mail.mbox/prices") was swapped`,
		},
		{
			name: "another image than the one recorded",
			forge: func(d *dispute) {
				d.write(d.served, imageFile, "other pages")
				d.editFile(imageFile, func(file *census.File) { file.SHA256 = evidence.SumSHA256([]byte("other pages")) })
				d.putInLog(nil)
			},
			says: "is not the list of files that the log recorded for PROD001",
		},
		{
			name: "other Bates numbers",
			forge: func(d *dispute) {
				d.editFile(imageFile, func(file *census.File) { file.EndBates = file.BegBates })
				d.putInLog(nil)
			},
			says: "is not the list of files",
		},
		{
			name: "pages given to another item",
			forge: func(d *dispute) {
				d.editFile(imageFile, func(file *census.File) {
					file.Token = d.token(d.noHit)
					file.Disposition = ""
				})
				d.putInLog(nil)
			},
			says: "is not the list of files",
		},
		{
			name:  "a production that the log does not know",
			forge: func(d *dispute) { d.putInLog(func(h *census.Header, _ *sealed.Proof) { h.Volume = "PROD009" }) },
			says:  `the log records no production "PROD009"`,
		},
		{
			name: "an old census with a new date",
			forge: func(d *dispute) {
				d.Root("late.txt", "late")
				d.putInLog(func(h *census.Header, _ *sealed.Proof) { h.Time = h.Time.Add(time.Hour) })
			},
			says: "was not made from the log as it stood",
		},
		{
			name:  "another log",
			forge: func(d *dispute) { d.putInLog(func(_ *census.Header, p *sealed.Proof) { p.LogSize++ }) },
			says:  "history was rewritten",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDispute(t)
			test.forge(d)
			if _, problems := d.verify(d.served, check.Options{}); problems != "" {
				t.Fatalf("the forgery does not get past the other side: %s", problems)
			}
			if problems := d.crosscheck(d.export(), d.served); !strings.Contains(problems, test.says) {
				t.Errorf("want %q, got:\n%s", test.says, problems)
			}
		})
	}
}

func TestAnExportFromBeforeTheProofCannotVouchForIt(t *testing.T) {
	d := newDispute(t)
	older := d.export()
	if problems := d.crosscheck(older, d.receipt()); !strings.Contains(problems, "proof 3 is not in the log") {
		t.Errorf("got %q", problems)
	}
}

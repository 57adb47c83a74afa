package handover_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/handovertest"
	"custody/shared/handover/loadfile"
	"custody/shared/handover/options"
)

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return &fixture{Matter: handovertest.New(t), dir: t.TempDir()}
}

func TestTheLoadFileReadsBackExactly(t *testing.T) {
	for _, format := range []loadfile.Format{loadfile.DAT, loadfile.CSV} {
		t.Run(string(format), func(t *testing.T) {
			f := newFixture(t)
			const path, subject = "Þórþór/山田太郎: مُحَمَّد?.eml", "=Acme® þing\nsecond \"line\"\x14"
			f.Collect("c", mail(path, subject, 2021).With(func(i *item) {
				i.EmailFrom, i.EmailTo = "Sigþrúður <s@example.is>", `"山田, 太郎" <y@example.jp>, محمد <m@example.eg>`
				i.EmailMessageID, i.Title, i.Pages = "<CALckR-a8UDkRjO4xJyjd_s0GPxQWw@mail.gmail.com>", "a\n\nb", 2
			}))
			result := f.deliver("v", func(t *options.Options) { t.Format, t.TimeZone = format, "America/New_York" })
			r := f.Records[evidence.RootID("c", path)]
			want := row{
				"ControlNumber": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000001",
				"Custodian": "Þórþór", "AllCustodians": "Þórþór", "FilePath": path,
				"AllPaths": path, "FileName": "山田太郎: مُحَمَّد?.eml",
				"FileExtension": "eml", "FileType": "message/rfc822",
				"MD5": string(r.MD5), "SHA1": string(r.SHA1), "SHA256": string(r.SHA256),
				"MIH": "1de319c276884bd0c9e2f1621ada26cc", "MessageID": r.EmailMessageID,
				"Subject": subject, "Title": "a\n\nb", "PageCount": "2",
				"From": "Sigþrúður <s@example.is>", "To": `"山田, 太郎" <y@example.jp>;محمد <m@example.eg>`,
				"DateSent": "05/31/2021", "TimeSent": "22:03:04", "TimeZone": "America/New_York",
				"NativePath": `.\NATIVES\0001\DOC00000001.eml`, "TextPath": `.\TEXT\0001\DOC00000001.txt`, "ItemID": string(r.ItemID),
			}
			got := f.rows("v/VOL001." + string(format))[0]
			native := f.read("v/" + got["NativePath"])
			if len(got) != 35 || evidence.SumSHA256([]byte(native)) != r.SHA256 || got["FileSize"] == "" {
				t.Errorf("%d fields, the size %q and the native %q", len(got), got["FileSize"], native)
			}
			maps.DeleteFunc(got, func(name, value string) bool { return value == "" || name == "FileSize" })
			if !maps.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			// Only the header block's time moves to the matter's zone.
			text := f.read("v/" + got["TextPath"])
			if text != "From: ada@example.com\nSent: 2021-05-31T22:03:04-04:00\n\nSent: 2021-06-01T02:03:04Z\n" {
				t.Errorf("the text is %q", text)
			}
			escapes := f.rows("v/tables/escapes.csv")
			last := escapes[len(escapes)-1]
			if int64(len(escapes)) != result.Escaped || last["Field"] != "Subject" || last["Value"] != subject {
				t.Errorf("%d escapes are reported as %q", result.Escaped, escapes)
			}
		})
	}
}

func TestLayoutCanBeSet(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", mail("Ash; Ada/m.eml", "s", 2021))
	f.deliver("v", func(t *options.Options) {
		t.Fields = []string{"DOCID=ControlNumber", "ITEMPATH=NativePath", "DATESENT", "WHO=AllCustodians", "Collection"}
		t.BOM = false
		t.PathPrefix = ""
		t.DateFormat, t.Prefix = "dd.mm.yyyy", "X-"
	})
	want := "DOCID|ITEMPATH|DATESENT|WHO|Collection\r\nX-00000001|NATIVES\\0001\\X-00000001.eml|01.06.2021|Ash； Ada|c\r\n"
	if got := strings.NewReplacer("þ", "", "\x14", "|").Replace(f.read("v/VOL001.dat")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	f.expect("v/tables/escapes.csv", row{"Field": "WHO", "Value": "Ash; Ada"})
}

func TestFamiliesKeepTheirShape(t *testing.T) {
	f := newFixture(t)
	locked := file("locked.doc", "").Failing(evidence.Encrypted)
	f.Collect("c", archive("ann/box.pst",
		mail("m", "s", 2021, file("z.txt", "z"), archive("a.zip", mail("inner", "i", 2020, file("y.txt", "y")), locked),
			file("z.txt", "z")),
		archive("torn.zip", file("part.txt", "p")).Failing(evidence.Partial)))
	f.deliver("v")
	f.expect("v/VOL001.dat",
		row{
			"ControlNumber": "DOC00000001", "ParentID": "", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "DOC00000002;DOC00000003;DOC00000005;DOC00000006", "FileName": "m", "Exception": "",
			"NativePath": `.\NATIVES\0001\DOC00000001.eml`,
		},
		row{
			"ControlNumber": "DOC00000002", "ParentID": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "", "FileName": "z.txt", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000002.txt`,
		},
		row{
			"ControlNumber": "DOC00000003", "ParentID": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "DOC00000004", "FileName": "inner", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000003.eml`,
		},
		row{
			"ControlNumber": "DOC00000004", "ParentID": "DOC00000003", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "", "FileName": "y.txt", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000004.txt`,
		},
		row{
			"ControlNumber": "DOC00000005", "ParentID": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "", "FileName": "locked.doc", "Exception": "encrypted", "NativePath": "",
		},
		row{
			"ControlNumber": "DOC00000006", "ParentID": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000006",
			"AttachmentIDs": "", "FileName": "z.txt", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000006.txt`,
		},
		row{
			"ControlNumber": "DOC00000007", "ParentID": "", "BegAttach": "DOC00000007", "EndAttach": "DOC00000007",
			"AttachmentIDs": "", "FileName": "torn.zip", "Exception": "partial", "NativePath": `.\NATIVES\0001\DOC00000007.zip`,
		},
		row{
			"ControlNumber": "DOC00000008", "ParentID": "", "BegAttach": "DOC00000008", "EndAttach": "DOC00000008",
			"AttachmentIDs": "", "FileName": "part.txt", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000008.txt`,
		})
}

func TestSystemFilesAndDatesTakeWholeFamilies(t *testing.T) {
	f := newFixture(t)
	saved := func(name string, year int) item {
		return file(name, name).With(func(i *item) { i.Modified = time.Date(year, time.May, 1, 0, 0, 0, 0, time.UTC) })
	}
	f.Collect("c", file("ann/a.dll", "known"), file("ann/undated", "u"), saved("ann/old", 2001),
		mail("ann/in", "s", 2020, file("a.dll", "known"), saved("older", 2000)),
		mail("ann/out", "s", 2022, file("undated", "v")),
		mail("ann/rescued", "s", 2023, saved("then", 2020)))
	list := filepath.Join(f.dir, "known.txt")
	f.Must(os.WriteFile(list, []byte(evidence.SumSHA256([]byte("known"))), 0o600))
	result := f.deliver("v", func(t *options.Options) { t.SystemFiles, t.From, t.To = list, "2020-01-01", "2020-12-31" })
	f.expect("v/VOL001.dat",
		row{"FilePath": "ann/in"},
		row{"FilePath": "ann/in/a.dll"},
		row{"FilePath": "ann/in/older"},
		row{"FilePath": "ann/rescued"},
		row{"FilePath": "ann/rescued/then"},
		row{"FilePath": "ann/undated"})
	f.expect("v/tables/culled.csv",
		row{"Reason": "system_file", "Path": "ann/a.dll"},
		row{"Reason": "outside_dates", "Path": "ann/old"},
		row{"Reason": "outside_dates", "Path": "ann/out"},
		row{"Reason": "outside_dates", "Path": "ann/out/undated"})
	page := f.read("v/report.html")
	if !strings.Contains(page, "Undated documents are kept:</b> 1 family") || !strings.Contains(result.Delivery.SystemFiles, "known.txt") {
		t.Errorf("the undated family or the list %q is not recorded", result.Delivery.SystemFiles)
	}

	// Suppressed is not deleted: wider options bring them in.
	f.deliver("w")
	f.expect("w/VOL002.dat",
		row{"FilePath": "ann/a.dll"},
		row{"FilePath": "ann/old"},
		row{"FilePath": "ann/out"},
		row{"FilePath": "ann/out/undated"})
}

func TestAPlaceholderDateExcludesNothing(t *testing.T) {
	f := newFixture(t)
	created := func(name string, year int) item {
		return file(name, name).With(func(i *item) { i.Created = time.Date(year, time.January, 1, 8, 0, 0, 0, time.UTC) })
	}
	f.Collect("c", mail("ann/1970", "s", 1970), mail("ann/1981", "s", 1981), mail("ann/4501", "s", 4501),
		created("bob/1601", 1601), created("bob/1980", 1980), created("bob/1981", 1981))
	f.deliver("v", func(t *options.Options) {
		t.From, t.To, t.Fields = "2020-01-01", "2020-12-31", []string{"default", "Undated"}
	})
	f.expect("v/VOL001.dat",
		row{"FilePath": "ann/1970", "Undated": "Y"},
		row{"FilePath": "ann/4501", "Undated": "Y"},
		row{"FilePath": "bob/1601", "Undated": "Y"},
		row{"FilePath": "bob/1980", "Undated": "Y"})
}

func TestLateData(t *testing.T) {
	f := newFixture(t)
	a := file("a.txt", "a")
	f.Collect("first", mail("cy/m", "s", 2020, a), file("cy/n", "n"))
	f.deliver("1")
	f.Collect("again", mail("ann/m", "s", 2020, a), file("ann/new", "new"), file("cy/copy", "n"))
	f.deliver("2")
	f.expect("2/VOL002.dat", row{"ControlNumber": "DOC00000004", "FilePath": "ann/new"})
	f.expect("2/overlay/VOL002_overlay.dat",
		row{"ControlNumber": "DOC00000001", "AllCustodians": "cy;ann", "AllPaths": "cy/m;ann/m"},
		row{"ControlNumber": "DOC00000002", "AllCustodians": "cy;ann", "AllPaths": "cy/m/a.txt;ann/m/a.txt"})
	f.expect("2/tables/duplicates.csv",
		row{"MasterControlNumber": "DOC00000001", "Path": "ann/m"},
		row{"MasterControlNumber": "DOC00000002", "Path": "ann/m/a.txt"},
		row{"MasterControlNumber": "DOC00000003", "Path": "cy/copy"})
	if third := f.deliver("3"); third.Range.Count != 0 || third.Overlaid != 0 {
		t.Errorf("with nothing new, delivered %+v", third.Delivery)
	}
	f.Collect("last", file("dan/x", "x"))
	if fourth := f.deliver("4", func(t *options.Options) { t.Prefix = "doc" }); fourth.Range.String() != "doc00000005" {
		t.Errorf("a prefix that differs only in case gave %s", fourth.Range)
	}

	ids, err := deliveries.ItemIDs(t.Context(), f.Matter.Matter, []string{"DOC00000003", "DOC00000004", "DOC00000099"})
	want := map[string]evidence.ItemID{"DOC00000003": evidence.RootID("first", "cy/n"), "DOC00000004": evidence.RootID("again", "ann/new")}
	if err != nil || !maps.Equal(ids, want) {
		t.Errorf("the numbers map to %v, %v", ids, err)
	}
}

func TestWhatAPasswordOpensLaterIsDelivered(t *testing.T) {
	f := newFixture(t)
	locked, opened := file("l.docx", "l").Failing(evidence.Encrypted), file("l.docx", "l")
	opened.Children = []item{file("chart.xlsx", "chart")}
	same := func(i *item) { i.Content = "the same bytes" }
	f.Collect("c", mail("ann/m", "s", 2020, locked).With(same), file("ann/n", "n"))
	f.deliver("1")
	f.Collect("c", mail("ann/m", "s", 2020, opened).With(same))
	f.deliver("2", func(t *options.Options) { t.Fields = []string{"default", "Replaces"} })
	f.expect("2/VOL002.dat",
		row{"ControlNumber": "DOC00000004", "FileName": "m", "Exception": "", "Replaces": "DOC00000001"},
		row{"ControlNumber": "DOC00000005", "FileName": "l.docx", "Exception": "", "Replaces": "DOC00000001"},
		row{"ControlNumber": "DOC00000006", "FileName": "chart.xlsx", "Exception": "", "Replaces": "DOC00000001"})
	f.expect("2/tables/superseded.csv",
		row{"BegAttach": "DOC00000001", "EndAttach": "DOC00000002", "Since": "Processed again. Replaced by DOC00000004 to DOC00000006."})
	if third := f.deliver("3"); third.Range.Count != 0 {
		t.Errorf("it was delivered a third time, as %s", third.Range)
	}
}

func (f *fixture) quarantine(collection, path, writtenOff string) {
	f.Edit(evidence.RootID(collection, path), func(row *ledger.Row) {
		r := &row.Item.Record
		r.Status, r.Integrity, r.WrittenOff = evidence.Quarantined, evidence.Mismatch, writtenOff
	})
}

func TestQuarantinedBytesNeverGoOut(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", mail("ann/m", "s", 2020, file("a.txt", "a")), file("bob/b", "b"), file("bob/c", "c"))
	f.quarantine("c", "bob/b", "The disk failed")
	first := f.deliver("1")
	f.expect("1/VOL001.dat", row{"FilePath": "ann/m"}, row{"FilePath": "ann/m/a.txt"}, row{"FilePath": "bob/c"})
	f.expect("1/tables/exceptions.csv", row{"Exception": "quarantined", "Path": "bob/b", "WrittenOff": "The disk failed"})

	f.quarantine("c", "ann/m", "Changed after collection")
	order := f.order("copy")
	order.Again = 1
	_, err := f.open().Deliver(t.Context(), order)
	f.Must(err)
	f.expect("copy/VOL001.dat",
		row{"ControlNumber": "DOC00000001", "Subject": "", "Exception": "quarantined", "NativePath": ""},
		row{"ControlNumber": "DOC00000002", "Subject": "", "Exception": "quarantined", "NativePath": ""},
		row{"ControlNumber": "DOC00000003", "Subject": "", "Exception": "", "NativePath": `.\NATIVES\0001\DOC00000003.txt`})
	f.expect("copy/tables/superseded.csv", row{"BegAttach": "DOC00000001", "Since": "Quarantined since. Take it out of review."})
	if text := f.read("copy/TEXT/0001/DOC00000002.txt"); text != "" {
		t.Errorf("the quarantined text %q went out", text)
	}
	if f.open().History[0].LoadFile != first.LoadFile {
		t.Error("the copy changed what is recorded of the first volume")
	}
	for _, whole := range []string{"1", "copy"} {
		order.Out = filepath.Join(f.dir, whole)
		if result, err := f.open().Deliver(t.Context(), order); err != nil || result.Outcome != handover.Present {
			t.Errorf("checking the volume %q again gave %v", whole, err)
		}
	}
}

func TestNarrowerOptionsTakeNoCustodianAway(t *testing.T) {
	list := filepath.Join(t.TempDir(), "known.txt")
	if err := os.WriteFile(list, []byte(evidence.SumSHA256([]byte("a"))), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name string
		edit func(*options.Options)
	}{
		{name: "a list of system files", edit: func(o *options.Options) { o.SystemFiles = list }},
		{name: "duplicates within a custodian", edit: func(o *options.Options) { o.Dedupe = options.ByCustodian }},
		{name: "one custodian", edit: func(o *options.Options) { o.KeepCustodians = []string{"ann"} }},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.Collect("c", file("ann/a", "a"), file("bob/a", "a"))
			f.deliver("1")
			if second := f.deliver("2", test.edit); second.Overlaid != 0 {
				t.Errorf("the overlay is %s", f.read("2/overlay/VOL002_overlay.dat"))
			}
		})
	}
}

func TestAFamilyKeepsThePicturesThatItWasDeliveredWith(t *testing.T) {
	f := newFixture(t)
	logo := file("logo", "logo").With(func(i *item) {
		i.Inline = true
		i.Kind = evidence.Image
	})
	f.Collect("c", mail("ann/m", "s", 2020, logo, file("bill", "bill")))
	f.deliver("1", func(o *options.Options) {
		o.SkipInline = true
		o.TextBOM = true
	})
	if text := f.read("1/TEXT/0001/DOC00000002.txt"); text != "\uFEFFbill" {
		t.Errorf("the text is %q", text)
	}
	f.Collect("late", mail("bob/m", "s", 2020, logo, file("bill", "bill")))
	f.deliver("2")
	f.expect("2/overlay/VOL002_overlay.dat",
		row{"ControlNumber": "DOC00000001", "AllPaths": "ann/m;bob/m"},
		row{"ControlNumber": "DOC00000002", "AllPaths": "ann/m/bill;bob/m/bill"})
}

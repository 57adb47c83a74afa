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
	"custody/shared/handover/loadfile"
	"custody/shared/handover/options"
	"custody/shared/matter/mattertest"
)

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return &fixture{Matter: mattertest.New(t), t: t, dir: t.TempDir(), records: map[evidence.ItemID]*evidence.Record{}}
}

func TestTheLoadFileReadsBackExactly(t *testing.T) {
	for _, format := range []loadfile.Format{loadfile.DAT, loadfile.CSV} {
		t.Run(string(format), func(t *testing.T) {
			f := newFixture(t)
			const path, subject = "Þórþór/山田太郎: مُحَمَّد?.eml", "=Acme® þing\nsecond \"line\"\x14"
			f.collect("c", mail(path, subject, 2021).with(func(i *item) {
				i.EmailFrom, i.EmailTo = "Sigþrúður <s@example.is>", `"山田, 太郎" <y@example.jp>, محمد <m@example.eg>`
				i.EmailMessageID, i.Title, i.Pages = "<CALckR-a8UDkRjO4xJyjd_s0GPxQWw@mail.gmail.com>", "a\n\nb", 2
			}))
			result := f.deliver("v", func(t *options.Options) { t.Format, t.TimeZone = format, "America/New_York" })
			r := f.records[evidence.RootID("c", path)]
			want := row{
				"ControlNumber": "DOC00000001", "BegAttach": "DOC00000001", "EndAttach": "DOC00000001",
				"Custodian": "Þórþór", "AllCustodians": "Þórþór", "FilePath": path, "AllPaths": path, "FileName": "山田太郎: مُحَمَّد?.eml",
				"FileExtension": "eml", "FileType": "message/rfc822", "MD5": string(r.MD5), "SHA1": string(r.SHA1), "SHA256": string(r.SHA256),
				"MIH": "1de319c276884bd0c9e2f1621ada26cc", "MessageID": r.EmailMessageID, "Subject": subject, "Title": "a\n\nb", "PageCount": "2",
				"From": "Sigþrúður <s@example.is>", "To": `"山田, 太郎" <y@example.jp>;محمد <m@example.eg>`,
				"DateSent": "05/31/2021", "TimeSent": "22:03:04", "TimeZone": "America/New_York",
				"NativePath": `.\NATIVES\0001\DOC00000001.eml`, "TextPath": `.\TEXT\0001\DOC00000001.txt`, "ItemID": string(r.ItemID),
			}
			got := f.rows("v/VOL001." + string(format))[0]
			if native := f.read("v/" + got["NativePath"]); len(got) != 35 || evidence.SumSHA256([]byte(native)) != r.SHA256 || got["FileSize"] == "" {
				t.Errorf("%d fields, the size %q and the native %q", len(got), got["FileSize"], native)
			}
			maps.DeleteFunc(got, func(name, value string) bool { return value == "" || name == "FileSize" })
			if !maps.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
			// Only the header block's time moves to the matter's zone.
			if text := f.read("v/" + got["TextPath"]); text != "From: ada@example.com\nSent: 2021-05-31T22:03:04-04:00\n\nSent: 2021-06-01T02:03:04Z\n" {
				t.Errorf("the text is %q", text)
			}
			escapes := f.rows("v/tables/escapes.csv")
			if last := escapes[len(escapes)-1]; int64(len(escapes)) != result.Escaped || last["Field"] != "Subject" || last["Value"] != subject {
				t.Errorf("%d escapes are reported as %q", result.Escaped, escapes)
			}
		})
	}
}

func TestLayoutCanBeSet(t *testing.T) {
	f := newFixture(t)
	f.collect("c", mail("Ash; Ada/m.eml", "s", 2021))
	f.deliver("v", func(t *options.Options) {
		t.Fields, t.BOM, t.PathPrefix = []string{"DOCID=ControlNumber", "ITEMPATH=NativePath", "DATESENT", "WHO=AllCustodians", "Collection"}, false, ""
		t.DateFormat, t.Prefix = "dd.mm.yyyy", "X-"
	})
	want := "DOCID|ITEMPATH|DATESENT|WHO|Collection\r\nX-00000001|NATIVES\\0001\\X-00000001.eml|01.06.2021|Ash； Ada|c\r\n"
	if got := strings.NewReplacer("þ", "", "\x14", "|").Replace(f.read("v/VOL001.dat")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	f.expect("v/tables/escapes.csv", "Field Value", "WHO|Ash; Ada")
}

func TestFamiliesKeepTheirShape(t *testing.T) {
	f := newFixture(t)
	locked := file("locked.doc", "").failing(evidence.Encrypted)
	f.collect("c", archive("ann/box.pst",
		mail("m", "s", 2021, file("z.txt", "z"), archive("a.zip", mail("inner", "i", 2020, file("y.txt", "y")), locked), file("z.txt", "z")),
		archive("torn.zip", file("part.txt", "p")).failing(evidence.Partial)))
	f.deliver("v")
	f.expect("v/VOL001.dat", "ControlNumber ParentID BegAttach EndAttach AttachmentIDs FileName Exception NativePath",
		`#1||#1|#6|#2;#3;#5;#6|m||.\NATIVES\0001\#1.eml`,
		`#2|#1|#1|#6||z.txt||.\NATIVES\0001\#2.txt`,
		`#3|#1|#1|#6|#4|inner||.\NATIVES\0001\#3.eml`,
		`#4|#3|#1|#6||y.txt||.\NATIVES\0001\#4.txt`,
		`#5|#1|#1|#6||locked.doc|encrypted|`,
		`#6|#1|#1|#6||z.txt||.\NATIVES\0001\#6.txt`,
		`#7||#7|#7||torn.zip|partial|.\NATIVES\0001\#7.zip`,
		`#8||#8|#8||part.txt||.\NATIVES\0001\#8.txt`)
}

func TestWhatCountsAsADuplicate(t *testing.T) {
	a, b, torn := file("a.txt", "a"), file("b.txt", "b"), file("t.doc", "t").failing(evidence.Corrupt)
	to := func(column string) func(*item) { return func(i *item) { i.EmailTo = column } }
	draft := func(i *item) { i.EmailSent = time.Time{} }
	saying := func(text string) func(*item) { return func(i *item) { i.text = "From: a\n\n" + text } }
	long := "body" + strings.Repeat(" ", 1<<20)
	noBytes := archive("z", file("x", "").failing(evidence.Encrypted))
	for name, test := range map[string]struct {
		one, other item
		same       bool
	}{
		"the same bytes":            {file("1", "a"), file("2", "a"), true},
		"other bytes":               {a, b, false},
		"one copy failed":           {a.failing(evidence.Timeout), a, false},
		"no bytes at all":           {noBytes, noBytes, false},
		"an attachment and a file":  {mail("1", "s", 2020, a), a, false},
		"attachments in any order":  {mail("1", "s", 2020, a, b), mail("2", "s", 2020, b, a), true},
		"one attachment more":       {mail("1", "s", 2020, a), mail("2", "s", 2020, a, a), false},
		"attached mail":             {mail("1", "s", 2020, mail("3", "t", 2019, a)), mail("2", "s", 2020, mail("4", "t", 2019, a)), true},
		"attached mail that varies": {mail("1", "s", 2020, mail("3", "t", 2019, a)), mail("2", "s", 2020, mail("4", "t", 2019, b)), false},
		"names, case and order":     {mail("1", "s", 2020).with(to("B <B@x>, a@x")), mail("2", "s", 2020).with(to("A <a@x>, b@x")), true},
		"a blind copy":              {mail("1", "s", 2020), mail("2", "s", 2020).with(func(i *item) { i.EmailBcc = "a@x" }), false},
		"to or cc":                  {mail("1", "s", 2020).with(to("a@x")), mail("2", "s", 2020).with(func(i *item) { i.EmailCc = "a@x" }), false},
		"a fraction of a second":    {mail("1", "s", 2020), mail("2", "s", 2020).with(func(i *item) { i.EmailSent = i.EmailSent.Add(time.Second / 2) }), true},
		"another time":              {mail("1", "s", 2020), mail("2", "s", 2021), false},
		"another subject":           {mail("1", "s", 2020), mail("2", "S", 2020), false},
		"another body":              {mail("1", "s", 2020), mail("2", "s", 2020).with(func(i *item) { i.EmailBodySHA256 = evidence.SumSHA256(nil) }), false},
		"a body wrapped otherwise":  {mail("1", "s", 2020).with(saying("bo\ndy\n\nmore")), mail("2", "s", 2020).with(saying("body\n\nMore.")), true},
		"more, in a long text":      {mail("1", "s", 2020).with(saying(long + "\nyes")), mail("2", "s", 2020).with(saying(long + "\nno")), false},
		"a link in attached mail":   {mail("1", "s", 2020, mail("3", "t", 2019).with(saying("body\ntel:1"))), mail("2", "s", 2020, mail("4", "t", 2019).with(saying("body\ntel:2"))), false},
		"drafts":                    {mail("1", "s", 2020).with(draft), mail("2", "s", 2020).with(draft), false},
		"an unreadable member":      {mail("1", "s", 2020, torn), mail("2", "s", 2020, torn), false},
		"that, in the same bytes":   {mail("1", "s", 2020, torn), mail("1", "s", 2020, torn), true},
		"a scan":                    {mail("1", "s", 2020, a.failing(evidence.NeedsOCR)), mail("2", "s", 2020, a.failing(evidence.NeedsOCR)), true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			test.one.name, test.other.name = "ann/"+test.one.name, "bob/"+test.other.name
			f.collect("c", test.one, test.other)
			f.must(f.open().Report(t.Context(), options.Default(), new(strings.Builder), f.dir))
			if duplicates := f.rows("duplicates.csv"); (len(duplicates) > 0) != test.same {
				t.Errorf("the duplicates are %q", duplicates)
			}
		})
	}
}

func TestMastersAndScopes(t *testing.T) {
	a, b := file("a.txt", "a"), file("b.txt", "b")
	for name, test := range map[string]struct {
		edit func(*options.Options)
		want []string
	}{
		"global":    {func(*options.Options) {}, []string{"ann;bob|ann/1;ann/2;bob/0", "ann;bob|ann/1/a.txt;ann/2/a.txt;bob/0/c.txt", "ann;bob|ann/1/b.txt;ann/2/b.txt;bob/0/b.txt"}},
		"bob first": {func(t *options.Options) { t.Custodians = []string{"bob"} }, []string{"bob;ann|bob/0;ann/1;ann/2", "bob;ann|bob/0/b.txt;ann/1/b.txt;ann/2/b.txt", "bob;ann|bob/0/c.txt;ann/1/a.txt;ann/2/a.txt"}},
		"custodian": {func(t *options.Options) { t.Dedupe = options.ByCustodian }, []string{"ann|ann/1;ann/2", "ann|ann/1/a.txt;ann/2/a.txt", "ann|ann/1/b.txt;ann/2/b.txt", "bob|bob/0", "bob|bob/0/b.txt", "bob|bob/0/c.txt"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.collect("c", mail("bob/0", "s", 2020, b, file("c.txt", "a")), mail("ann/2", "s", 2020, a, b), mail("ann/1", "s", 2020, a, b))
			f.deliver("v", test.edit)
			f.expect("v/VOL001.dat", "AllCustodians AllPaths", test.want...)
		})
	}
}

func TestSystemFilesAndDatesTakeWholeFamilies(t *testing.T) {
	f := newFixture(t)
	saved := func(name string, year int) item {
		return file(name, name).with(func(i *item) { i.Modified = time.Date(year, time.May, 1, 0, 0, 0, 0, time.UTC) })
	}
	f.collect("c", file("ann/a.dll", "known"), file("ann/undated", "u"), saved("ann/old", 2001),
		mail("ann/in", "s", 2020, file("a.dll", "known"), saved("older", 2000)),
		mail("ann/out", "s", 2022, file("undated", "v")),
		mail("ann/rescued", "s", 2023, saved("then", 2020)))
	list := filepath.Join(f.dir, "known.txt")
	f.must(os.WriteFile(list, []byte(evidence.SumSHA256([]byte("known"))), 0o600))
	result := f.deliver("v", func(t *options.Options) { t.SystemFiles, t.From, t.To = list, "2020-01-01", "2020-12-31" })
	f.expect("v/VOL001.dat", "FilePath", "ann/in", "ann/in/a.dll", "ann/in/older", "ann/rescued", "ann/rescued/then", "ann/undated")
	f.expect("v/tables/culled.csv", "Reason Path", "system_file|ann/a.dll", "outside_dates|ann/old", "outside_dates|ann/out", "outside_dates|ann/out/undated")
	if page := f.read("v/report.html"); !strings.Contains(page, "Undated documents are kept:</b> 1 family") || !strings.Contains(result.Delivery.SystemFiles, "known.txt") {
		t.Errorf("the undated family or the list %q is not recorded", result.Delivery.SystemFiles)
	}

	// Suppressed is not deleted: wider options bring them in.
	f.deliver("w")
	f.expect("w/VOL002.dat", "FilePath", "ann/a.dll", "ann/old", "ann/out", "ann/out/undated")
}

func TestAPlaceholderDateExcludesNothing(t *testing.T) {
	f := newFixture(t)
	created := func(name string, year int) item {
		return file(name, name).with(func(i *item) { i.Created = time.Date(year, time.January, 1, 8, 0, 0, 0, time.UTC) })
	}
	f.collect("c", mail("ann/1970", "s", 1970), mail("ann/1981", "s", 1981), mail("ann/4501", "s", 4501),
		created("bob/1601", 1601), created("bob/1980", 1980), created("bob/1981", 1981))
	f.deliver("v", func(t *options.Options) {
		t.From, t.To, t.Fields = "2020-01-01", "2020-12-31", []string{"default", "Undated"}
	})
	f.expect("v/VOL001.dat", "FilePath Undated", "ann/1970|Y", "ann/4501|Y", "bob/1601|Y", "bob/1980|Y")
}

func TestLateData(t *testing.T) {
	f := newFixture(t)
	a := file("a.txt", "a")
	f.collect("first", mail("cy/m", "s", 2020, a), file("cy/n", "n"))
	f.deliver("1")
	f.collect("again", mail("ann/m", "s", 2020, a), file("ann/new", "new"), file("cy/copy", "n"))
	f.deliver("2")
	f.expect("2/VOL002.dat", "ControlNumber FilePath", "#4|ann/new")
	f.expect("2/overlay/VOL002_overlay.dat", "ControlNumber AllCustodians AllPaths", "#1|cy;ann|cy/m;ann/m", "#2|cy;ann|cy/m/a.txt;ann/m/a.txt")
	f.expect("2/tables/duplicates.csv", "MasterControlNumber Path", "#1|ann/m", "#2|ann/m/a.txt", "#3|cy/copy")
	if third := f.deliver("3"); third.Range.Count != 0 || third.Overlaid != 0 {
		t.Errorf("with nothing new, delivered %+v", third.Delivery)
	}
	f.collect("last", file("dan/x", "x"))
	if fourth := f.deliver("4", func(t *options.Options) { t.Prefix = "doc" }); fourth.Range.String() != "doc00000005" {
		t.Errorf("a prefix that differs only in case gave %s", fourth.Range)
	}

	ids, err := deliveries.ItemIDs(t.Context(), f.Matter, []string{"DOC00000003", "DOC00000004", "DOC00000099"})
	if want := map[string]evidence.ItemID{"DOC00000003": evidence.RootID("first", "cy/n"), "DOC00000004": evidence.RootID("again", "ann/new")}; err != nil || !maps.Equal(ids, want) {
		t.Errorf("the numbers map to %v, %v", ids, err)
	}
}

func TestWhatAPasswordOpensLaterIsDelivered(t *testing.T) {
	f := newFixture(t)
	locked, opened := file("l.docx", "l").failing(evidence.Encrypted), file("l.docx", "l")
	opened.children = []item{file("chart.xlsx", "chart")}
	same := func(i *item) { i.content = "the same bytes" }
	f.collect("c", mail("ann/m", "s", 2020, locked).with(same), file("ann/n", "n"))
	f.deliver("1")
	f.collect("c", mail("ann/m", "s", 2020, opened).with(same))
	f.deliver("2", func(t *options.Options) { t.Fields = []string{"default", "Replaces"} })
	f.expect("2/VOL002.dat", "ControlNumber FileName Exception Replaces", "#4|m||#1", "#5|l.docx||#1", "#6|chart.xlsx||#1")
	f.expect("2/tables/superseded.csv", "BegAttach EndAttach Since", "#1|#2|Processed again. Replaced by #4 to #6.")
	if third := f.deliver("3"); third.Range.Count != 0 {
		t.Errorf("it was delivered a third time, as %s", third.Range)
	}
}

func (f *fixture) quarantine(collection, path, writtenOff string) {
	f.edit(evidence.RootID(collection, path), func(row *ledger.Row) {
		r := &row.Item.Record
		r.Status, r.Integrity, r.WrittenOff = evidence.Quarantined, evidence.Mismatch, writtenOff
	})
}

func TestQuarantinedBytesNeverGoOut(t *testing.T) {
	f := newFixture(t)
	f.collect("c", mail("ann/m", "s", 2020, file("a.txt", "a")), file("bob/b", "b"), file("bob/c", "c"))
	f.quarantine("c", "bob/b", "The disk failed")
	first := f.deliver("1")
	f.expect("1/VOL001.dat", "FilePath", "ann/m", "ann/m/a.txt", "bob/c")
	f.expect("1/tables/exceptions.csv", "Exception Path WrittenOff", "quarantined|bob/b|The disk failed")

	f.quarantine("c", "ann/m", "Changed after collection")
	order := f.order("copy")
	order.Again = 1
	_, err := f.open().Deliver(t.Context(), order)
	f.must(err)
	f.expect("copy/VOL001.dat", "ControlNumber Subject Exception NativePath", "#1||quarantined|", "#2||quarantined|", `#3|||.\NATIVES\0001\#3.txt`)
	f.expect("copy/tables/superseded.csv", "BegAttach Since", "#1|Quarantined since. Take it out of review.")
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

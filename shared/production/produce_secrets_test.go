package production_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/production"
	"custody/shared/production/record"
	"custody/shared/testkit/sample"
)

func TestAnUnnamedParentIsNotNamedByItsAttachment(t *testing.T) {
	b := newBench(t, family())
	options := b.options("DOC00000002,native\n")
	b.produce(options)
	if place := placeOf(t, filesIn(t, options.Out), "a.eml"); place != "" {
		t.Errorf("%s has the mail's name", place)
	}
}

func TestFieldsThatAnAttachmentOwesToItsParent(t *testing.T) {
	b := newBench(t, family(), "ControlNumber", "FolderPath", "MailFolder", "DateTimeFamily", "NativePath", "TextPath")
	for _, c := range []struct {
		parent, folder string
		dated          bool
	}{{parent: "native", folder: `c\ann`, dated: true}, {parent: "withhold"}} {
		t.Run(c.parent, func(t *testing.T) {
			options := b.options("DOC00000001," + c.parent + "\nDOC00000002,native\n")
			loadFile := b.produce(options).Production.LoadFile()
			row := readDAT(t, filesIn(t, options.Out)[loadFile])[1]
			_, hasMailFolder := row["MailFolder"]
			if !hasMailFolder || row["FolderPath"] != c.folder || (row["DateTimeFamily"] != "") != c.dated {
				t.Errorf("got %v", row)
			}
		})
	}
}

func TestWhichFieldsAreServed(t *testing.T) {
	files := family()
	files["cy/copy.eml"] = files["ann/a.eml"]
	b := newBench(t, files, "default", "AttachmentNames", "AttachmentCount", "FileSystemModified", "InReplyTo", "TermHits")
	const list = "DOC00000001\nDOC00000002,native\n"
	firstRow := func(options production.Options) (map[string]string, *production.Result) {
		result := b.produce(options)
		return readDAT(t, filesIn(t, options.Out)[result.Production.LoadFile()])[0], result
	}
	t.Run("by default, with the rest named", func(t *testing.T) {
		row, result := firstRow(b.options(list))
		_, hasFileDate := row["FileSystemModified"]
		if row["AttachmentNames"] != "first.txt;[not produced]" || row["AttachmentCount"] != "2" || !hasFileDate {
			t.Errorf("got %v", row)
		}
		notAsked := strings.Join(result.FieldsNotAsked, " ")
		notServed := strings.Join(result.FieldsNotServed, " ")
		if notAsked != "AllCustodians AllPaths InReplyTo" || notServed != "ControlNumber ParentID AttachmentIDs ItemID TermHits" {
			t.Errorf("the summary names %q and %q", notAsked, notServed)
		}
	})
	t.Run("asked for by name", func(t *testing.T) {
		options := b.options(list)
		options.AddFields = []string{"allcustodians", "AllPaths", "Kind"}
		row, result := firstRow(options)
		if row["AllCustodians"] != "ann;cy" || row["AllPaths"] != "ann/a.eml;cy/copy.eml" || row["Kind"] != "email" || result.Repeated {
			t.Errorf("got %v", row)
		}
	})
}

// A container that could not be read in full has a control number, and is in no family with its contents.
func TestADamagedArchiveAndItsMembers(t *testing.T) {
	archive := sample.ZIP(sample.File{Name: "a.txt", Data: []byte("firstword")}, sample.File{Name: "b.txt", Data: []byte("secondword")})
	b := newUndeliveredBench(t, map[string]string{"ann/merger.zip": string(archive)})
	_, err := b.worker.Update(t.Context(), evidence.RootID("c", "ann/merger.zip"), func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Record.Status = evidence.Excepted
		row.Item.Record.Exception = evidence.Partial
		row.Item.Record.Detail = "Its end is cut off."
		return &ledger.Event{Type: ledger.Committed}, nil
	})
	must(t, err)
	b.deliver()
	t.Run("its native does not carry them out", func(t *testing.T) {
		options := b.options("DOC00000001,native\nDOC00000002,withhold\n")
		if failed := b.produce(options).Failed; failed.Count != 1 || !strings.Contains(failed.Examples[0].Text, "on their own") {
			t.Errorf("got %+v", failed)
		}
	})
	t.Run("they do not name it when it is withheld", func(t *testing.T) {
		options := b.options("DOC00000001,withhold\nDOC00000003,native\n")
		b.produce(options)
		files := filesIn(t, options.Out)
		if place := placeOf(t, files, "merger"); place != "" || placeOf(t, files, "secondword") == "" {
			t.Errorf("its name is in %q, or the member is missing", place)
		}
	})
}

func TestAnArchiveDoesNotNameItsWithheldMember(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("settlement.txt")
	must(t, err)
	_, err = io.WriteString(member, "secretword")
	must(t, errors.Join(err, w.Close()))
	b := newBench(t, map[string]string{
		"a.eml": mail("parentword", "settlement.zip\nContent-Transfer-Encoding: base64", base64.StdEncoding.EncodeToString(archive.Bytes())),
	})
	for _, c := range []struct {
		treatment string
		named     bool
	}{{treatment: "withhold", named: false}, {treatment: "native", named: true}} {
		t.Run(c.treatment, func(t *testing.T) {
			options := b.options("DOC00000001\nDOC00000002," + c.treatment + "\n")
			b.produce(options)
			if place := placeOf(t, filesIn(t, options.Out), "settlement.zip"); (place != "") != c.named {
				t.Errorf("the archive's name is in %q", place)
			}
		})
	}
}

func TestWhatWasWithheldIsRemembered(t *testing.T) {
	b := newBench(t, family())
	b.produce(b.options("DOC00000002,withhold\n"))
	t.Run("a later list that leaves it out does not show its name", func(t *testing.T) {
		options := b.options("DOC00000001\nDOC00000003\n")
		options.Start.Prefix = "XYZ"
		b.produce(options)
		files := filesIn(t, options.Out)
		if place := placeOf(t, files, "first.txt"); place != "" || placeOf(t, files, "second.csv") == "" {
			t.Errorf("the withheld name is in %q, or the other attachment's is missing", place)
		}
	})
	t.Run("a new legend alone does not release it", func(t *testing.T) {
		options := b.options("DOC00000002,,Confidential\n")
		options.Replace = true
		_, err := b.try(options)
		if refusal, ok := errors.AsType[*production.Refusal](err); !ok || !strings.Contains(refusal.Why, "give its treatment") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a list that sends it whole gets a warning", func(t *testing.T) {
		if result := b.produce(b.options("DOC00000002,native\n")); result.Released.Count != 1 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAnEncryptedMail(t *testing.T) {
	b := newBench(t, map[string]string{
		"a.eml": "From: ann@example.com\nTo: bob@example.com\nSubject: News\nMIME-Version: 1.0\n" +
			"Content-Type: multipart/encrypted; protocol=\"application/pgp-encrypted\"; boundary=b\n\n" +
			"--b\nContent-Type: application/pgp-encrypted\n\nVersion: 1\n" +
			"--b\nContent-Type: application/octet-stream\n\n-----BEGIN PGP MESSAGE-----\n\nAAAA\n-----END PGP MESSAGE-----\n--b--\n",
	})
	t.Run("is not drawn without its body in silence", func(t *testing.T) {
		if noted := b.produce(b.options("DOC00000001\n")).Noted; noted.Count != 1 || !strings.Contains(noted.Examples[0].Text, "encrypted") {
			t.Errorf("got %+v", noted)
		}
	})
	t.Run("does not go out unreviewed once it is opened", func(t *testing.T) {
		_, err := b.worker.Update(t.Context(), evidence.RootID("c", "a.eml"), func(row *ledger.Row) (*ledger.Event, error) {
			row.Item.Record.Status = evidence.Extracted
			row.Item.Record.Exception = ""
			row.Item.Record.Detail = ""
			return nil, nil
		})
		must(t, err)
		if result := b.produce(b.options("DOC00000001,,Confidential\n")); result.Failed.Count != 1 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAPlainMailSaysThatItHadAPicture(t *testing.T) {
	const picture = "--b\nContent-Type: image/gif\nContent-Disposition: inline\nContent-Transfer-Encoding: base64\n\n" +
		"R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==\n--b--\n"
	b := newBench(t, map[string]string{"a.eml": strings.Replace(mail("parentword"), "--b--\n", picture, 1)})
	options := b.options("DOC00000001\n")
	b.produce(options)
	if place := placeOf(t, filesIn(t, options.Out), "shown]"); place != "IMAGES/0001/ABC000001.pdf" {
		t.Errorf("the notice is in %q", place)
	}
}

func TestAShortNameInAMissingFontIsNotDrawnBlank(t *testing.T) {
	const japanese = "<</Type/Font/Subtype/Type0/BaseFont/MS-Gothic/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2" +
		"/BaseFont/MS-Gothic/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>" +
		"/FontDescriptor<</Type/FontDescriptor/FontName/MS-Gothic/Flags 4/FontBBox[0 -200 1000 900]/Ascent 800/Descent -200>>>>]>>"
	var source pdftest.Builder
	form := source.Stream("/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</J"+japanese+">>>>", "BT /J 12 Tf 72 680 Td <93639286> Tj ET")
	source.Page(pdftest.Lines("Signed by"), "/CropBox[60 660 350 740]/Annots[<</Subtype/Stamp/Rect[0 0 612 792]/AP<</N "+form+">>>>]")
	b := newBench(t, map[string]string{"a.pdf": string(source.Bytes())})
	if result := b.produce(b.options("DOC00000001\n")); result.Production.Counts[record.Native] != 1 {
		t.Errorf("got %+v", result.Production)
	}
}

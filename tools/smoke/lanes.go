package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/sample"
)

// process sends files as a collection, and requires count items, all extracted.
func (s *smoke) process(ctx context.Context, collection string, count int, files ...sample.File) ([]item, error) {
	if err := s.send(ctx, collection, files...); err != nil {
		return nil, err
	}
	return s.awaitStatus(ctx, collection, count, evidence.Extracted)
}

func (s *smoke) parse(ctx context.Context, collection string) (string, error) {
	const body, page = "Please confirm the order", "The supplier delivers forty pumps"
	mail := sample.File{Name: "marsh/order.eml", Data: []byte("From: ada@example.com\r\nTo: bo@example.net\r\nSubject: Order\r\n\r\n" + body)}
	pdf := sample.File{Name: "marsh/agreement.pdf", Data: pdftest.Text(page)}
	if _, err := s.process(ctx, collection, 2, mail, pdf); err != nil {
		return "", err
	}
	return "", s.requireText(ctx, collection, body, page)
}

// longTask sends an archive a sixth over the long lane's threshold: 300 MB by default.
func (s *smoke) longTask(ctx context.Context, collection string) (string, error) {
	const members = 20
	if err := writeArchive(filepath.Join(s.scratch, collection), members, s.matter.Defaults.LongSize*7/6/members); err != nil {
		return "", err
	}
	if _, err := s.process(ctx, collection, 1+members); err != nil {
		return "", err
	}
	history, err := s.history(ctx, evidence.RootID(collection, "archive.zip"))
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(history, func(e *ledger.Event) bool { return strings.HasPrefix(e.Actor, "longtask/") }) {
		return "", errors.New("no task worked on the archive; has long.size been changed with custody config?")
	}
	return "", nil
}

// writeArchive writes archive.zip to a new folder, a member at a time.
func writeArchive(dir string, members int, memberSize int64) (err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "archive.zip"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	archive := zip.NewWriter(file)
	for i := range members {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("photo %02d.png", i), Method: zip.Store})
		if err != nil {
			return err
		}
		if _, err := member.Write(noisyPicture(i, memberSize)); err != nil {
			return err
		}
	}
	return archive.Close()
}

// noisyPicture returns a PNG of one pixel with noise after it: a file that is large,
// quick to read and unlike any other.
func noisyPicture(seed int, size int64) []byte {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(noise) // It never fails.
	return append(scantest.PNG(image.NewGray(image.Rect(0, 0, 1, 1))), noise...)
}

func (s *smoke) recognise(ctx context.Context, collection string) (string, error) {
	const words = "the second delivery was late"
	var scan pdftest.Builder
	scantest.Page(&scan, scantest.Draw(words), 1, "")
	// Straight into the bucket, since custody upload cannot overrule a stack's Ocr=off.
	if _, err := s.matter.Evidence.Put(ctx, collection+"/marsh/scan.pdf", store.Bytes(scan.Bytes()), store.Notes{OCR: "on"}); err != nil {
		return "", err
	}
	if err := s.custody(ctx, "close", collection); err != nil {
		return "", err
	}
	if _, err := s.awaitStatus(ctx, collection, 1, evidence.Extracted); err != nil {
		return "", err
	}
	return "", s.requireText(ctx, collection, words)
}

func (s *smoke) redact(ctx context.Context, collection string) (string, error) {
	const secret = "078-05-1120"
	document := sample.File{Name: "marsh/letter.docx", Data: wordDocument("Her number is " + secret + " as she told the office.")}
	items, err := s.process(ctx, collection, 1, document)
	if err != nil {
		return "", err
	}
	if err := sample.Write(s.scratch, sample.File{Name: "rules.yaml", Data: []byte("rules:\n  - preset: ssn\n")}); err != nil {
		return "", err
	}
	out := filepath.Join(s.scratch, "redacted")
	_, err = s.custodyOutput(ctx, []int{0}, "redact", string(items[0].ID), "--rules", filepath.Join(s.scratch, "rules.yaml"), "--out", out)
	if err != nil {
		return "", err
	}
	// The pattern is sound, so there can be no error.
	texts, _ := filepath.Glob(filepath.Join(out, "TEXT", "*", "*.txt"))
	if len(texts) != 1 {
		return "", fmt.Errorf("the production has %d texts, and should have 1", len(texts))
	}
	text, err := os.ReadFile(texts[0])
	if err == nil && (bytes.Contains(text, []byte(secret)) || !bytes.Contains(text, []byte("Her number is [REDACTED]"))) {
		err = fmt.Errorf("the redacted text is %q", text)
	}
	return "", err
}

// wordDocument returns a DOCX of one paragraph, whose text must need no escaping.
func wordDocument(text string) []byte {
	const schemas = "http://schemas.openxmlformats.org/"
	return sample.ZIP(
		sample.File{Name: "[Content_Types].xml", Data: []byte(`<Types xmlns="` + schemas + `package/2006/content-types">
			<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
			<Override PartName="/word/document.xml"
				ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`)},
		sample.File{Name: "_rels/.rels", Data: []byte(`<Relationships xmlns="` + schemas + `package/2006/relationships">
			<Relationship Id="rId1" Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>
			</Relationships>`)},
		sample.File{Name: "word/document.xml", Data: []byte(`<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main">
			<w:body><w:p><w:r><w:rPr><w:rFonts w:ascii="Liberation Sans"/><w:sz w:val="28"/></w:rPr>
			<w:t>` + text + `</w:t></w:r></w:p></w:body></w:document>`)},
	)
}

func (s *smoke) freeze(ctx context.Context, collection string) (string, error) {
	err := s.sendWhileFrozen(ctx, collection)
	// The lane must not stay frozen, even if the step has failed or was interrupted.
	resuming, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	if err := errors.Join(err, s.custody(resuming, "resume", "--lane", "ingest")); err != nil {
		return "", err
	}
	_, err = s.awaitStatus(ctx, collection, 1, evidence.Extracted)
	return "", err
}

func (s *smoke) sendWhileFrozen(ctx context.Context, collection string) error {
	if err := s.custody(ctx, "freeze", "--lane", "ingest", "--reason", "make smoke"); err != nil {
		return err
	}
	queues := s.matter.SQS
	err := await(ctx, func() (bool, error) {
		input := &lambda.ListEventSourceMappingsInput{FunctionName: new(queues.Lanes[evidence.IngestLane].Function)}
		out, err := queues.Lambda.ListEventSourceMappings(ctx, input)
		return err == nil && len(out.EventSourceMappings) == 1 && *out.EventSourceMappings[0].State == "Disabled", err
	})
	if err != nil {
		return fmt.Errorf("waiting for Lambda to stop reading the queue: %w", err)
	}
	// A worker may go on believing for a few seconds that its lane is open.
	const takesEffect = 5 * time.Second
	time.Sleep(takesEffect)
	if err := s.send(ctx, collection, sample.File{Name: "marsh/note.txt", Data: sample.Prose(1, 200)}); err != nil {
		return err
	}
	time.Sleep(takesEffect)
	items, err := s.items(ctx, collection)
	if err == nil && slices.ContainsFunc(items, func(i item) bool { return !i.Status.Open() }) {
		err = errors.New("a file was processed while its lane was frozen")
	}
	return err
}

func (s *smoke) mismatch(ctx context.Context, collection string) (string, error) {
	const path = "marsh/changed.txt"
	// Straight into the bucket, since custody upload would notice the difference itself.
	for _, file := range []sample.File{
		{Name: "_hashlists/" + collection + "/SHA256SUMS", Data: fmt.Appendf(nil, "%s  %s\n", evidence.SumSHA256([]byte("As collected.")), path)},
		{Name: collection + "/" + path, Data: []byte("As it arrived.")},
	} {
		if _, err := s.matter.Evidence.Put(ctx, file.Name, store.Bytes(file.Data), store.Notes{}); err != nil {
			return "", err
		}
	}
	if _, err := s.awaitStatus(ctx, collection, 1, evidence.Quarantined); err != nil {
		return "", err
	}
	// These leave the matter sound again.
	for _, command := range [][]string{
		{"write-off", collection + "/" + path, "--reason", "made to differ by make smoke"},
		{"resume", "--collection", collection},
		{"close", collection},
	} {
		if err := s.custody(ctx, command...); err != nil {
			return "", err
		}
	}
	return "", nil
}

// speed measures by the stack's own clocks, so the user's link and the polling add nothing.
func (s *smoke) speed(ctx context.Context, collection string) (string, error) {
	var mailbox []byte
	for i := range s.loadItems {
		// The header keeps these from being the very bytes that an earlier run stored.
		mail := append([]byte("X-Run: "+s.runName+"\r\n"), sample.Mail(i)...)
		mailbox = append(mailbox, sample.MboxEntry(append(mail, s.runName+"\r\n"...))...)
	}
	items, err := s.process(ctx, collection, 1+s.loadItems, sample.File{Name: "marsh/inbox.mbox", Data: mailbox})
	if err != nil {
		return "", err
	}
	mails := slices.DeleteFunc(items, func(i item) bool { return i.ID == evidence.RootID(collection, "marsh/inbox.mbox") })
	const largestSample = 1000
	var first, last time.Time
	var milliseconds, sampled int64
	for group := range slices.Chunk(mails, (len(mails)+largestSample-1)/largestSample) {
		history, err := s.history(ctx, group[0].ID)
		if err != nil {
			return "", err
		}
		sampled++
		for _, event := range history {
			for _, stage := range event.Stages {
				milliseconds += stage
			}
			if first.IsZero() || event.Received.Before(first) {
				first = event.Received
			}
			if event.Time.After(last) {
				last = event.Time
			}
		}
	}
	elapsed := last.Sub(first).Seconds()
	workers := s.matter.SQS.Lanes[evidence.IngestLane].Concurrency
	return fmt.Sprintf("%d mails took %.1f s, with a cap of %d workers.\n"+
		"Seconds an item: %.3f in its stages, and at most %.3f of a worker's time in all.",
		len(mails), elapsed, workers, float64(milliseconds)/1000/float64(sampled), elapsed*float64(workers)/float64(len(mails))), nil
}

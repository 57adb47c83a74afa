package production_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"custody/shared/audit/seal"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/proof"
	"custody/shared/testkit/sample"
	"custody/shared/testkit/testprog"
)

// wordFile returns a Word document of one small page, which holds another file.
func wordFile(words, author, embeddedName, embedded string) string {
	const schemas = "http://schemas.openxmlformats.org/"
	relation := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="%s%s" Target="%s"/>`, id, schemas, kind, target)
	}
	part := func(name, xml string) sample.File {
		return sample.File{Name: name, Data: []byte(`<?xml version="1.0" encoding="UTF-8"?>` + xml)}
	}
	const relations = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
	return string(sample.ZIP(
		part("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`+
			`<Default Extension="txt" ContentType="text/plain"/><Override PartName="/word/document.xml" `+
			`ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`),
		part("_rels/.rels", fmt.Sprintf(relations, relation("r1", "officeDocument/2006/relationships/officeDocument", "word/document.xml")+
			relation("r2", "package/2006/relationships/metadata/core-properties", "docProps/core.xml"))),
		part("docProps/core.xml", `<cp:coreProperties xmlns:cp="`+schemas+`package/2006/metadata/core-properties" `+
			`xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator>`+author+`</dc:creator></cp:coreProperties>`),
		part("word/_rels/document.xml.rels",
			fmt.Sprintf(relations, relation("r1", "officeDocument/2006/relationships/package", "embeddings/"+embeddedName))),
		part("word/document.xml", `<w:document xmlns:w="`+schemas+`wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>`+words+
			`</w:t></w:r></w:p><w:sectPr><w:pgSz w:w="6400" w:h="2400"/>`+
			`<w:pgMar w:top="400" w:left="500" w:right="400" w:bottom="400"/></w:sectPr></w:body></w:document>`),
		sample.File{Name: "word/embeddings/" + embeddedName, Data: []byte(embedded)},
	))
}

// withInnerFiles adds what the natives hold in ZIP members and in base 64, at any depth.
func withInnerFiles(t testing.TB, files map[string][]byte) map[string][]byte {
	all := map[string][]byte{}
	var add func(name string, data []byte)
	add = func(name string, data []byte) {
		all[name] = data
		if archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
			for _, member := range archive.File {
				r, err := member.Open()
				must(t, err)
				inner, err := io.ReadAll(r)
				must(t, err)
				add(name+"/"+member.Name, inner)
			}
		}
		if _, encoded, found := strings.Cut(string(data), "Encoding: base64\n\n"); found {
			inner, err := base64.StdEncoding.DecodeString(strings.Fields(encoded)[0])
			must(t, err)
			add(name+"/attachment", inner)
		}
	}
	for name, data := range files {
		add(name, data)
	}
	return all
}

// Each document has words that are its own, in its name, its fields and its text.
func TestNothingInAProductionTellsOfWhatIsKeptBack(t *testing.T) {
	testprog.Path(t, "soffice")
	testprog.Path(t, "tesseract")
	word := wordFile("Memo about walnut and more", "Wauthor", "innername.txt", "innertext")
	first := mail("firsttext", "memoname.docx\nContent-Transfer-Encoding: base64", base64.StdEncoding.EncodeToString([]byte(word)))
	first = "Message-ID: <firstid@example.com>\n" + strings.NewReplacer("News", "firstsubject", "ann@", "firstsender@").Replace(first)
	reply := "Message-ID: <replyid@example.com>\nIn-Reply-To: <firstid@example.com>\n" +
		strings.Replace(mail("replytext"), "News", "replysubject", 1)
	b := newBench(t, map[string]string{
		"ann/firstfolder/firstname.eml":  first,
		"bobcustodian/replyname.eml":     reply,
		"culledcustodian/culledname.eml": first,
		"cycustodian/scanname.pdf":       smallPDF("Notes about pecan and more"),
	}, "full")
	documents := []struct {
		name       string
		words      []string
		treatments []string
	}{
		{name: "firstname.eml", words: []string{"firsttext", "firstsubject", "firstsender", "firstfolder", "firstid"}},
		{name: "memoname.docx", words: []string{"walnut", "Wauthor"}, treatments: []string{"redact"}},
		{name: "innername.txt", words: []string{"innertext"}},
		// A reply's own native has the id of the mail that it answers, so it goes only as images.
		{name: "replyname.eml", words: []string{"replytext", "replysubject", "replyid", "bobcustodian"}},
		{name: "scanname.pdf", words: []string{"pecan", "cycustodian"}, treatments: []string{"redact"}},
	}
	b.Seal = b.sealLog
	delivered := b.delivered()
	culled := []string{"culledcustodian", "culledname", string(evidence.RootID("c", "culledcustodian/culledname.eml"))}
	seen := map[string]bool{}
	round := 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		var list string
		chosen := make([]string, len(documents))
		for i, d := range documents {
			treatments := append(d.treatments, "produce", "withhold", "")
			if d.name != "replyname.eml" {
				treatments = append(treatments, "native")
			}
			chosen[i] = rapid.SampledFrom(treatments).Draw(rt, d.name)
			if chosen[i] != "" {
				list += fmt.Sprintf("%s,%s,Set %d\n", delivered[d.name].Number, chosen[i], round)
			}
			seen[d.name+" "+chosen[i]] = true
		}
		if list == "" {
			rt.Skip("the list is empty")
		}
		options := b.options(list)
		options.RulesFile = []byte("rules: [{id: nuts, terms: [walnut, pecan], reason: Trade secret}]")
		options.Prove = func(ctx context.Context, dir string) error {
			_, err := proof.WriteForProduction(ctx, b.Matter, dir, proof.Options{Actor: "tester"})
			return err
		}
		if b.produce(options).Held.Count > 0 {
			b.decideAll()
			b.produce(options)
		}
		files := withInnerFiles(t, filesIn(t, options.Out))
		if files["proof/census.csv"] == nil {
			rt.Fatal("there is no proof")
		}
		secrets := culled
		for i, d := range documents {
			item := delivered[d.name].Record
			secrets = append(secrets, string(item.ItemID))
			if chosen[i] != "produce" && chosen[i] != "native" {
				secrets = append(secrets, d.name, string(item.SHA256), string(item.SHA1), string(item.MD5), string(item.TextSHA256))
				secrets = append(secrets, d.words...)
			} else if chosen[i] == "produce" && d.name != "memoname.docx" && placeOf(t, files, d.words[0]) == "" {
				rt.Fatalf("%s was not produced", d.name)
			}
		}
		for _, secret := range secrets {
			if place := placeOf(t, files, secret); place != "" {
				rt.Fatalf("%s has %q", place, secret)
			}
		}
	})
	for _, wanted := range []string{"memoname.docx redact", "memoname.docx produce", "scanname.pdf redact", "firstname.eml withhold"} {
		if !seen[wanted] {
			t.Errorf("no round had %s", wanted)
		}
	}
}

// sealLog seals as an embedded matter does. A proof is made from the log.
func (b *bench) sealLog(ctx context.Context) error {
	log, err := seal.Open(ctx, b.Matter)
	if err != nil {
		return err
	}
	size, err := log.Size(ctx)
	if err != nil {
		return err
	}
	entries, err := b.Table.(*memledger.Table).Feed(ctx, size)
	if err != nil {
		return err
	}
	return log.AppendAt(ctx, size, entries)
}

// delivered returns the first delivery's documents by name.
func (b *bench) delivered() map[string]*deliveries.Document {
	history, err := deliveries.Load(b.t.Context(), b.Table)
	must(b.t, err)
	documents := map[string]*deliveries.Document{}
	for d, err := range history[0].ListDocuments(b.t.Context(), b.Derived) {
		must(b.t, err)
		documents[d.Record.Name] = d
	}
	return documents
}

package dynamo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/klauspost/compress/flate"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// maxInline is far below DynamoDB's 400 KB: every KB of every write is billed,
// and counts against the partition's 1,000 a second.
const maxInline = 64 << 10

func spillKey(sha256 string) string { return "ledger/" + sha256 }

// setBody adds data to an item, or stores it first and adds its digest.
func (t *Table) setBody(ctx context.Context, to item, data []byte) error {
	format := byte(plainBody)
	if to[attrEvent] != nil {
		format = joinedBody
	}
	packed, err := t.codec.pack(format, data)
	if err != nil {
		return err
	}
	if len(packed) <= maxInline {
		to[attrBody] = &types.AttributeValueMemberB{Value: packed}
		return nil
	}
	sum := string(evidence.SumSHA256(packed))
	if err := t.Spill.Put(ctx, spillKey(sum), store.Bytes(packed)); err != nil {
		return fmt.Errorf("storing a large ledger entry: %w", err)
	}
	to[attrSpill] = text(sum)
	return nil
}

// body reverses setBody.
func (t *Table) body(ctx context.Context, from item) ([]byte, error) {
	if inline, ok := from[attrBody].(*types.AttributeValueMemberB); ok {
		return t.codec.unpack(inline.Value)
	}
	id := textOf(from[attrID])
	sum := textOf(from[attrSpill])
	if sum == "" {
		return nil, fmt.Errorf("the ledger entry of %s has no body", id)
	}
	packed, err := store.ReadAll(ctx, t.Spill, spillKey(sum))
	if err != nil {
		return nil, fmt.Errorf("reading the large ledger entry of %s: %w", id, err)
	}
	if string(evidence.SumSHA256(packed)) != sum {
		return nil, fmt.Errorf("the large ledger entry of %s has been altered", id)
	}
	return t.codec.unpack(packed)
}

// A body is one of these bytes, then DEFLATE with that format's dictionary. That keeps
// nearly every mail within the 1 KB of one write unit.
const (
	// plainBody is a row or an event, and joinedBody a row with its event.
	plainBody  = 1
	joinedBody = 2
)

// dictionaryOf is part of the formats: stored bodies cannot be read with another.
func dictionaryOf(format byte) []byte {
	if format == joinedBody {
		return []byte(dictionary + joinedDictionary)
	}
	return []byte(dictionary)
}

const joinedDictionary = `"inline":true,"password_protected":true,"charset_guessed":true,"time_zone_assumed":true,"last_saved_by":"` +
	`","file_created":"20Z","file_accessed":"20","charset":"windows-1252"iso-8859-1"us-ascii","charset":"utf-8","email_received":"20` +
	`Z","email_in_reply_to":"\u003c\u003e","email_references":"\u003c\u003e \u003c","email_conversation_index":"","email_folder":"Inbox` +
	`{"format":2,"id":"","class":"item","revision":1,"events":1,"writers":[],"work":{"fence":1},"item":{"record":{"item_id":"` +
	`"},"received":"20Z","want_ocr":"off","read_in_format":2,"origin":{"declared":"text/plain","folder":"","allowance":}}}` + "\n" +
	`{"format":2,"subject":"","seq":1,"class":"item","type":"committed","time":"20Z","actor":"longtask/","actor":"ingest/","nonce":"` +
	`","received":"20Z","stages":{"extract":,"fetch":,"hash":},"record":{"item_id":"`

const dictionary = `"hashlist":{"collection":"closed":true,"has_list":true,"await_list":true,"listed":[{"list":"","line":"own":true,` +
	`"custody":{"uploads":[{"version":"source":"want_ocr":"off","checkpoint":{"count":"xor":"expanded":"attempts":"last_error":` +
	`"status":"exception","exception":"unsupported","detail":"needs_ocr","rendition":true,"hidden_content":true,"pages":` +
	`"author":"","title":"","created":"20","modified":"20","image_width":"image_height":"kind":"image","image/jpeg"image/png` +
	`application/vnd.openxmlformats-officedocument.wordprocessingml.document","kind":"spreadsheet"application/pdf` +
	`application/zip","kind":"container"text/plain","kind":"document","extractor":"text/1"application/octet-stream` +
	`{"format":1,"subject":"","seq":1,"class":"item","type":"committed","time":"20","actor":"ingest/","received":"20` +
	`","stages":{"commit":,"extract":,"fetch":,"hash":,"store":},"record":` +
	`{"format":1,"id":"","class":"item","revision":3,"events":1,"writers":[],"work":{"lane":"ingest","due":"20` +
	`Z","holder":"ingest/","fence":1},"item":{"record":{"item_id":"","parent_id":"","root_id":"","family_id":"` +
	`","depth":1,"position":1,"collection":"","custodian":"","path":"","name":"","version":"","file_modified":"20` +
	`Z","size":,"sha256":"","sha1":"","md5":"","status":"pending","status":"extracted","integrity":"matched"unverified"` +
	`,"children":0,"children_digest":"","text_sha256":"","media_type":"message/rfc822","kind":"email","email_from":"` +
	` \u003c.com\u003e","email_to":"","email_cc":"","email_bcc":"","email_subject":"Re: ","email_sent":"20` +
	`Z","email_message_id":"\u003c.com\u003e","email_body_sha256":"","extractor":"eml/1"},"received":"20` +
	`Z","origin":{"declared":"message/rfc822","allowance":}}}`

// A codec reuses compressors, which cost far more to make than to run once.
type codec struct {
	// writers has a pool for each format.
	writers [joinedBody + 1]sync.Pool
	readers sync.Pool
}

func (c *codec) pack(format byte, data []byte) ([]byte, error) {
	packed := bytes.NewBuffer(append(make([]byte, 0, 1024), format))
	w, ok := c.writers[format].Get().(*flate.Writer)
	if !ok {
		var err error
		if w, err = flate.NewWriterDict(nil, 8, dictionaryOf(format)); err != nil {
			return nil, err
		}
	}
	defer c.writers[format].Put(w)
	w.Reset(packed)
	_, err := w.Write(data)
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

func (c *codec) unpack(packed []byte) ([]byte, error) {
	if len(packed) == 0 {
		return nil, errors.New("a ledger entry is empty")
	}
	if packed[0] > joinedBody {
		return nil, &evidence.NewerFormat{What: "ledger", Found: int(packed[0]), Known: joinedBody}
	}
	r, ok := c.readers.Get().(io.ReadCloser)
	if !ok {
		r = flate.NewReader(nil)
	}
	defer c.readers.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(packed[1:]), dictionaryOf(packed[0])); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("a ledger entry is damaged: %w", err)
	}
	return data, nil
}

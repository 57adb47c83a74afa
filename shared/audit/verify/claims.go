package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A claim says what one stored object should hold.
type claim struct {
	// What names the object for the user.
	What string
	// Key is in the evidence store if Version is set, and otherwise in the derived store.
	Key, Version string
	SHA256       evidence.Digest
	// Size is nil if it is not on record.
	Size *int64
	// Spare is set for an upload that only repeats the bytes of the version in use.
	Spare bool
	// Unnamed is set for an object that is known only from the store's own listing.
	Unnamed bool
}

func describeItem(part string, r *evidence.Record) string {
	return fmt.Sprintf("the stored %s of item %s (%q)", part, r.ItemID, r.Collection+"/"+r.Path)
}

// addEvent takes the claims of a subject's last event.
func (d *dataCheck) addEvent(ctx context.Context, event *ledger.Event) error {
	switch {
	case d.Data == nil:
		return nil
	case event.Record != nil:
		return d.add(itemClaims(event.Record)...)
	case event.HashList != nil:
		list := event.HashList
		return d.add(claim{
			What: fmt.Sprintf("the stored hash list %q", list.Collection+"/"+list.Name),
			Key:  store.HashListKey(list.Collection, list.Name), Version: list.Version, SHA256: list.SHA256, Size: &list.Size,
		})
	}
	d.private.noteEvent(event)
	claims := recordClaims(event)
	for _, c := range claims {
		if c.SHA256 != "" && strings.HasPrefix(c.Key, planPrefix) {
			claims = append(claims, d.pageClaims(ctx, c.Key)...)
		}
	}
	return d.add(claims...)
}

const planPrefix = "redact/plans/"

// pageClaims gives the pictures of the pages that a redaction's plan names. It gives
// none for a plan that cannot be read, which the plan's own claim reports.
func (d *dataCheck) pageClaims(ctx context.Context, planKey string) []claim {
	var plan struct {
		Pages []struct {
			Image evidence.Digest `json:"image"`
		} `json:"pages"`
	}
	data, err := store.ReadAll(ctx, d.Data.Derived, planKey)
	if err != nil || json.Unmarshal(data, &plan) != nil {
		return nil
	}
	var claims []claim
	for i, page := range plan.Pages {
		key := "redact/pages/" + string(page.Image)
		claims = append(claims, claim{What: fmt.Sprintf("%s, which is page %d of %s,", key, i+1, planKey), Key: key, SHA256: page.Image})
	}
	return claims
}

func itemClaims(r *evidence.Record) []claim {
	claims := []claim{{What: describeItem("text", r), Key: store.BlobKey(r.TextSHA256), SHA256: r.TextSHA256}}
	content := claim{What: describeItem("content", r), Key: store.BlobKey(r.SHA256), SHA256: r.SHA256, Size: r.Size}
	if r.IsRoot() {
		content.Key = store.KeyOf(r)
		content.Version = r.Version
	}
	if r.Size != nil && (r.Version != "" || !r.IsRoot()) {
		claims = append(claims, content)
	}
	return claims
}

// recordClaims gives the objects that a delivery, a production, a proof or a redaction names.
// The keys are part of the stored format, and are repeated here so that the verifier
// imports none of the writers.
func recordClaims(event *ledger.Event) []claim {
	var data struct {
		Documents evidence.Digest   `json:"documents_sha256"`
		Masters   evidence.Digest   `json:"masters_sha256"`
		Fates     evidence.Digest   `json:"dispositions_sha256"`
		Files     evidence.Digest   `json:"files_sha256"`
		Plan      evidence.Digest   `json:"plan_sha256"`
		Layout    evidence.Digest   `json:"layout_sha256"`
		Batches   []evidence.Digest `json:"batches"`
		Header    string            `json:"header"`
		State     string            `json:"state"`
		Terms     struct {
			Only struct {
				Entries evidence.Digest `json:"entries_sha256"`
			} `json:"only"`
		} `json:"terms"`
		Output struct {
			Fence int64           `json:"fence"`
			PDF   evidence.Digest `json:"pdf_sha256"`
			Text  evidence.Digest `json:"text_sha256"`
		} `json:"output"`
	}
	// Data of another shape names nothing that is known here.
	_ = json.Unmarshal(event.Data, &data)
	var claims []claim
	add := func(key string, digest evidence.Digest) {
		what := fmt.Sprintf("%s, which %s %s names,", key, event.Class, event.Subject)
		claims = append(claims, claim{What: what, Key: key, SHA256: digest})
	}
	switch event.Class {
	case "delivery":
		for _, list := range []evidence.Digest{data.Documents, data.Masters, data.Fates, data.Terms.Only.Entries} {
			add("deliveries/"+string(list)+".jsonl.gz", list)
		}
	case "production":
		for _, list := range []evidence.Digest{data.Documents, data.Files} {
			add("productions/"+string(list)+".jsonl", list)
		}
	case "proof":
		var header struct {
			Census evidence.Digest `json:"census_sha256"`
			Files  evidence.Digest `json:"files_sha256"`
		}
		// Only a production's proof is stored.
		if json.Unmarshal([]byte(data.Header), &header) == nil && header.Files != "" {
			add("productions/"+string(header.Census)+".proof", header.Census)
			add("productions/"+string(header.Files)+".proof", header.Files)
		}
	case "imaging":
		add("redact/layouts/"+string(data.Layout), data.Layout)
		for _, batch := range data.Batches {
			add("redact/images/"+string(batch), batch)
		}
	case "redaction":
		add("redact/layouts/"+string(data.Layout), data.Layout)
		add(planPrefix+string(data.Plan), data.Plan)
		if data.State == "published" {
			output := fmt.Sprintf("redact/output/%s/%019d", event.Subject, data.Output.Fence)
			add(output+".pdf", data.Output.PDF)
			add(output+".txt", data.Output.Text)
		}
	}
	return claims
}

// addOtherUploads takes the versions of each root besides the one in use: those that were
// rejected, are in conflict, or repeat it. Their digests are in the ledger's rows.
func (d *dataCheck) addOtherUploads(ctx context.Context) error {
	for row, err := range d.Data.Table.Rows(ctx, ledger.ItemClass) {
		if err != nil {
			return fmt.Errorf("reading the ledger: %w", err)
		}
		if err := d.private.noteItem(&row.Item.Record); err != nil {
			return err
		}
		if row.Item.Custody == nil {
			continue
		}
		r := &row.Item.Record
		for _, upload := range row.Item.Custody.Uploads {
			if upload.Version == r.Version {
				continue
			}
			err := d.add(claim{
				What: describeItem("upload "+upload.Version, r), Key: store.KeyOf(r), Version: upload.Version,
				SHA256: upload.SHA256, Spare: upload.SHA256 == r.SHA256,
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// namedByDigest matches the keys of the derived store that hold their object's SHA-256.
var namedByDigest = regexp.MustCompile(
	`^(?:blobs|ledger|deliveries|productions|redact/(?:plans|pages|layouts|images))/([0-9a-f]{64})(?:\.|$)`)

// addListedObjects takes every object of the derived store whose name is its SHA-256. That
// covers what no last event names: earlier text, an earlier plan, and the like.
func (d *dataCheck) addListedObjects(ctx context.Context) error {
	for key, err := range d.Data.Derived.Keys(ctx, "", "") {
		if err != nil {
			return fmt.Errorf("listing the derived store: %w", err)
		}
		if err := d.private.addKey(ctx, key); err != nil {
			return err
		}
		match := namedByDigest.FindStringSubmatch(key)
		if match == nil {
			continue
		}
		if err := d.add(claim{What: "the stored object " + key, Key: key, SHA256: evidence.Digest(match[1]), Unnamed: true}); err != nil {
			return err
		}
	}
	return nil
}

package redaction

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production/imagepdf"
	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// Where the derived store keeps what no event may hold.
const (
	saltKey       = "redact/salt"
	rulesPrefix   = "redact/rules/"
	planPrefix    = "redact/plans/"
	pagePrefix    = "redact/pages/"
	readingPrefix = "redact/readings/"
	layoutPrefix  = "redact/layouts/"
	batchPrefix   = "redact/images/"
	draftPrefix   = "redact/drafts/"
	outputPrefix  = "redact/output/"
)

// A RulesID names a rules file. It is keyed with a secret of the matter's, since
// a plain hash would let a term be guessed.
type RulesID string

// A Vault is redaction's part of the derived store.
type Vault struct{ store.Blobs }

// KeepRules stores a rules file for the workers. A file that says the same as one
// already stored gets that one's id, so that a new comment renumbers nothing.
func (v Vault) KeepRules(ctx context.Context, file []byte) (RulesID, error) {
	if err := v.create(ctx, saltKey, []byte(rand.Text())); err != nil {
		return "", err
	}
	salt, err := store.ReadAll(ctx, v, saltKey)
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, salt)
	mac.Write(file)
	id := RulesID(hex.EncodeToString(mac.Sum(nil)[:16]))
	set, err := rules.Parse(file)
	if err != nil {
		return "", err
	}
	var same RulesID
	for key, err := range v.Keys(ctx, rulesPrefix, "") {
		if err != nil {
			return "", err
		}
		other := RulesID(strings.TrimPrefix(key, rulesPrefix))
		if other == id {
			return id, nil
		}
		if same != "" {
			continue
		}
		data, err := store.ReadAll(ctx, v, key)
		if err != nil {
			return "", err
		}
		if earlier, err := rules.Parse(data); err == nil && earlier.Equal(set) {
			same = other
		}
	}
	if same != "" {
		return same, nil
	}
	return id, v.create(ctx, rulesPrefix+string(id), file)
}

// Rules returns what KeepRules stored, or no rules for an empty id.
func (v Vault) Rules(ctx context.Context, id RulesID) (*rules.Set, error) {
	if id == "" {
		return new(rules.Set), nil
	}
	file, err := store.ReadAll(ctx, v, rulesPrefix+string(id))
	if err != nil {
		return nil, fmt.Errorf("reading the rules: %w", err)
	}
	set, err := rules.Parse(file)
	if err != nil {
		// The mistake may quote the file, and this error reaches an event.
		return nil, errors.New("this worker cannot read the rules; it may be of an older release than the command")
	}
	return set, nil
}

func (v Vault) create(ctx context.Context, key string, data []byte) error {
	if err := v.Create(ctx, key, store.Bytes(data)); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// keep stores data under its digest.
func (v Vault) keep(ctx context.Context, prefix string, data []byte) (evidence.Digest, error) {
	digest := evidence.SumSHA256(data)
	return digest, v.create(ctx, prefix+string(digest), data)
}

// fetch reverses keep, and checks the digest.
func (v Vault) fetch(ctx context.Context, prefix string, digest evidence.Digest) ([]byte, error) {
	data, err := store.ReadAll(ctx, v, prefix+string(digest))
	if err == nil && evidence.SumSHA256(data) != digest {
		err = errors.New("it no longer has its digest")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s%s: %w", prefix, digest, err)
	}
	return data, nil
}

func (v Vault) keepPlan(ctx context.Context, p *plan.Plan) (evidence.Digest, error) {
	data, err := p.Encode()
	if err != nil {
		return "", err
	}
	return v.keep(ctx, planPrefix, data)
}

// Plan returns a job's plan.
func (v Vault) Plan(ctx context.Context, job *Job) (*plan.Plan, error) {
	data, err := v.fetch(ctx, planPrefix, job.Plan)
	if err != nil {
		return nil, err
	}
	return plan.Decode(data)
}

// keepPage stores a page before it is burned. The boxes are later burned into
// these very pixels, which are also what a reviewer sees.
func (v Vault) keepPage(ctx context.Context, page *image.Gray) (evidence.Digest, error) {
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, page); err != nil {
		return "", err
	}
	return v.keep(ctx, pagePrefix, file.Bytes())
}

// PagePNG returns a page as it was before burning.
func (v Vault) PagePNG(ctx context.Context, page *plan.Page) ([]byte, error) {
	return v.fetch(ctx, pagePrefix, page.Image)
}

func (v Vault) page(ctx context.Context, page *plan.Page) (*image.Gray, error) {
	file, err := v.PagePNG(ctx, page)
	if err != nil {
		return nil, err
	}
	decoded, err := png.Decode(bytes.NewReader(file))
	if grey, ok := decoded.(*image.Gray); ok && err == nil && grey.Rect == page.Bounds() {
		return grey, nil
	}
	return nil, errors.Join(errors.New("a stored page does not fit its plan"), err)
}

// outputKey sorts by fence. Each claim stages under a key of its own, so a
// worker that has lost its lease cannot overwrite what another has published.
func outputKey(job evidence.ItemID, fence int64) string {
	return fmt.Sprintf("%s%s/%019d", outputPrefix, job, fence)
}

// withdraw deletes what the claims before this one staged.
func (v Vault) withdraw(ctx context.Context, job evidence.ItemID, before int64) error {
	for key, err := range v.Keys(ctx, outputPrefix+string(job)+"/", "") {
		if err == nil && key < outputKey(job, before) {
			err = v.Delete(ctx, key)
		}
		if err != nil {
			return fmt.Errorf("withdrawing staged output: %w", err)
		}
	}
	return nil
}

// Withdraw deletes what the workers of a failed job had no chance to.
func (v Vault) Withdraw(ctx context.Context, job *Job) error {
	if job.State != Failed {
		return nil
	}
	return v.withdraw(ctx, job.ID, job.fence+1)
}

// CopyPDF writes a published job's PDF. After an error, what was written is of no use.
func (v Vault) CopyPDF(ctx context.Context, w io.Writer, job *Job) error {
	return v.copy(ctx, w, job, ".pdf", job.Output.PDF)
}

// BurnedPages gives visit the pixels of each page of a published job's PDF, with what
// its margin says. After an error, what was visited is of no use.
func (v Vault) BurnedPages(ctx context.Context, job *Job, p *plan.Plan, visit func(*image.Gray, imagepdf.Expected) error) error {
	expected := job.expected(p)
	return v.read(ctx, outputKey(job.ID, job.Output.Fence)+".pdf", job.Output.PDF, func(r io.Reader) error {
		return imagepdf.Images(r, expected, func(page int, pixels *image.Gray) error { return visit(pixels, expected[page]) })
	})
}

// CopyText is CopyPDF for the text.
func (v Vault) CopyText(ctx context.Context, w io.Writer, job *Job) error {
	return v.copy(ctx, w, job, ".txt", job.Output.Text)
}

func (v Vault) copy(ctx context.Context, w io.Writer, job *Job, extension string, want evidence.Digest) error {
	if job.State != Published {
		return fmt.Errorf("the redaction %s is not published", job.ID)
	}
	return v.read(ctx, outputKey(job.ID, job.Output.Fence)+extension, want, func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	})
}

// read gives a blob to use, which must read all of it, and then checks its digest.
func (v Vault) read(ctx context.Context, key string, want evidence.Digest, use func(io.Reader) error) error {
	r, err := v.Open(ctx, key)
	if err != nil {
		return fmt.Errorf("reading %s: %w", key, err)
	}
	defer r.Close()
	sum := sha256.New()
	if err := use(io.TeeReader(r, sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != string(want) {
		return fmt.Errorf("%s does not have the digest that it was stored with", key)
	}
	return nil
}

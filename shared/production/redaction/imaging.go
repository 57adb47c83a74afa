package redaction

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"iter"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/production/convert"
	"custody/shared/production/pageimage"
)

// ImagingClass is the class of an Imaging's row.
const ImagingClass ledger.Class = "imaging"

// The events of an Imaging.
const (
	EventImagingRequested ledger.EventType = "imaging_requested"
	EventImaged           ledger.EventType = "imaged"
	EventImagingFailed    ledger.EventType = "imaging_failed"
)

// An Imaging is the drawing of a document that is produced with nothing removed.
// It needs no OCR, no reviewer and no numbers. It is the Data of its row.
type Imaging struct {
	Format int              `json:"format"`
	Item   evidence.ItemID  `json:"item_id"`
	Source evidence.Digest  `json:"source_sha256"`
	Images pageimage.Format `json:"images"`
	Layout evidence.Digest  `json:"layout_sha256,omitempty"`

	// State is Requested, Published or Failed. Detail says why it failed, or what its pages may lack.
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"`
	// Lacking is set if it failed for want of an outside program, and Dead if it ran out of attempts.
	Lacking bool `json:"lacking,omitempty"`
	Dead    bool `json:"-"`

	// Batches name the stored pages, in order. They hold Drawn of the document's Pages.
	Batches []evidence.Digest `json:"batches,omitempty"`
	Drawn   int               `json:"drawn,omitempty"`
	Pages   int               `json:"pages,omitempty"`
}

func imagingOf(row *ledger.Row) (*Imaging, error) {
	imaging := new(Imaging)
	if row.Revision == 0 {
		return imaging, nil
	}
	err := json.Unmarshal(row.Data, imaging)
	if imaging.Format > Format {
		return nil, &evidence.NewerFormat{What: "imaging", Found: imaging.Format, Known: Format}
	}
	if err != nil {
		return nil, fmt.Errorf("the imaging %s is damaged: %w", row.ID, err)
	}
	if row.Work.Dead() {
		imaging.State, imaging.Detail = Failed, describeDeath(row)
		imaging.Dead = true
	}
	return imaging, nil
}

func (i *Imaging) write(row *ledger.Row) (err error) {
	i.Format = Format
	row.Class = ImagingClass
	row.Data, err = json.Marshal(i)
	return err
}

// RequestImaging asks for an item to be drawn, and returns the id of its Imaging. Layout
// is nil except for mail. One that failed starts again if retry is set.
func (j *Jobs) RequestImaging(
	ctx context.Context, item *evidence.Record, images pageimage.Format, layout *convert.Layout, retry bool,
) (evidence.ItemID, error) {
	digest, err := j.Vault.keepLayout(ctx, layout)
	if err != nil {
		return "", err
	}
	id := evidence.DeriveID(string(ImagingClass), string(item.ItemID), string(item.SHA256), string(item.TextSHA256),
		string(images), string(digest))
	_, err = j.pipeline.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		imaging, err := imagingOf(row)
		if err != nil {
			return nil, err
		}
		if imaging.State != "" && (imaging.State != Failed || !retry) {
			return nil, ledger.ErrNoChange
		}
		row.Work.Finish()
		row.Work.Offer(evidence.RedactLane, 0)
		imaging = &Imaging{Item: item.ItemID, Source: item.SHA256, Images: images, Layout: digest, State: Requested}
		return &ledger.Event{Type: EventImagingRequested}, imaging.write(row)
	})
	return id, err
}

// Imaging returns an Imaging as it now stands.
func (j *Jobs) Imaging(ctx context.Context, id evidence.ItemID) (*Imaging, error) {
	row, err := j.pipeline.Ledger().Load(ctx, id)
	if err != nil {
		return nil, err
	}
	return imagingOf(row)
}

// Pages yields the pages of a published Imaging. An error ends the sequence.
func (v Vault) Pages(ctx context.Context, imaging *Imaging) iter.Seq2[*pageimage.Page, error] {
	return func(yield func(*pageimage.Page, error) bool) {
		for _, digest := range imaging.Batches {
			var batch []*pageimage.Page
			data, err := v.fetch(ctx, batchPrefix, digest)
			if err == nil {
				err = gob.NewDecoder(bytes.NewReader(data)).Decode(&batch)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, page := range batch {
				if !yield(page, nil) {
					return
				}
			}
		}
	}
}

func (v Vault) keepBatch(ctx context.Context, batch []*pageimage.Page) (evidence.Digest, error) {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(batch); err != nil {
		return "", err
	}
	return v.keep(ctx, batchPrefix, data.Bytes())
}

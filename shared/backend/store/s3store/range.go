package s3store

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"custody/shared/backend/store"
)

// OpenRange implements packs.Objects. It costs one request, unless the reply is cut.
func (b *Blobs) OpenRange(ctx context.Context, key string, offset, size int64) (io.ReadCloser, error) {
	end := offset + size
	first, err := b.get(ctx, &s3.GetObjectInput{Key: &key, Range: new(fmt.Sprintf("bytes=%d-%d", offset, end-1))})
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		err = store.ErrCutShort
	}
	if err != nil {
		return nil, b.failure("reading", key, err)
	}
	var from, to, total int64
	given := aws.ToString(first.ContentRange)
	_, err = fmt.Sscanf(given, "bytes %d-%d/%d", &from, &to, &total)
	switch {
	case err == nil && total < end:
		err = store.ErrCutShort
	case err != nil || from != offset || to != end-1:
		err = fmt.Errorf("asked for bytes %d-%d and got %q", offset, end-1, given)
	}
	if err != nil {
		first.close()
		return nil, b.failure("reading", key, err)
	}
	return &span{ctx: ctx, object: b.pin(key, total, first), next: offset, end: end, reply: first}, nil
}

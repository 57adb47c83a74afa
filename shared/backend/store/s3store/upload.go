package s3store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"custody/shared/backend/store"
)

// A source remembers why its content could not be read, which the SDK would
// report as a failure of the network.
type source struct {
	store.Content
	failure atomic.Pointer[error]
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.Content.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		// The file has shrunk. Passing on io.EOF would store it cut short.
		err = io.ErrUnexpectedEOF
	}
	s.failure.CompareAndSwap(nil, &err)
	return n, err
}

// An upload writes one object.
type upload struct {
	bucket
	key         string
	content     *source
	metadata    map[string]string
	ifNoneMatch *string
	// resumable leaves the parts of a failed upload for the next one to use.
	resumable bool
}

// run returns the new version's id.
func (u upload) run(ctx context.Context) (string, error) {
	send := u.whole
	if u.content.Size() > 2*partSize {
		send = u.inParts
	}
	const tries = 6
	for try := 1; ; try++ {
		version, err := send(ctx)
		switch cause := u.content.failure.Load(); {
		case err == nil:
			return version, nil
		case cause != nil:
			err = *cause
		case taken(err):
			err = store.ErrExists
		case codeOf(err) == "ConditionalRequestConflict" && try < tries:
			// Another conditional write is under way, and may yet fail.
			select {
			case <-time.After(rand.N(25 * time.Millisecond << try)):
				continue
			case <-ctx.Done():
				err = cmp.Or(context.Cause(ctx), err)
			}
		}
		return "", u.failure("writing", u.key, err)
	}
}

func (u upload) whole(ctx context.Context) (string, error) {
	out, err := u.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &u.name, Key: &u.key, Metadata: u.metadata, IfNoneMatch: u.ifNoneMatch,
		Body: store.Stream(u.content), ContentLength: new(u.content.Size()), ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.VersionId), nil
}

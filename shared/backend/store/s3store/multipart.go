package s3store

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
)

// mostParts leaves one of S3's 10,000 part numbers for the label.
const mostParts = 9999

// partsFor returns how many parts an object is sent in, and the length of each but the last.
func partsFor(size int64) (count int32, length int64) {
	length = max(partSize, size/mostParts+1)
	return int32((size + length - 1) / length), length
}

// labelOf returns what an interrupted upload must match to be carried on. S3 fixes an
// upload's metadata at its start and never shows it, so the label is sent as a part,
// whose checksum can be listed. The finished object leaves that part out.
func labelOf(size int64, metadata map[string]string) []byte {
	// On most systems, the first try's own reading has changed the file's access time.
	lasting := maps.Clone(metadata)
	delete(lasting, metaAccessed)
	return fmt.Append(nil, size, lasting)
}

// labelPart follows the last part of the content, since S3 wants no gap between the
// numbers of parts that have checksums.
func (u upload) labelPart() int32 {
	count, _ := partsFor(u.content.Size())
	return count + 1
}

// An unfinished is a multipart upload, with the parts that it holds so far.
type unfinished struct {
	id    *string
	parts map[int32]types.Part
}

func (u upload) inParts(ctx context.Context) (string, error) {
	begun, err := u.begin(ctx)
	if err != nil {
		return "", err
	}
	version, err := u.finish(ctx, begun)
	if err != nil && !u.resumable {
		// If this fails too, the bucket's lifecycle rule removes the parts.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.name, Key: &u.key, UploadId: begun.id})
	}
	return version, err
}

func (u upload) begin(ctx context.Context) (unfinished, error) {
	label := store.Bytes(labelOf(u.content.Size(), u.metadata))
	if u.resumable {
		if earlier, err := u.find(ctx, label); err != nil || earlier.id != nil {
			return earlier, err
		}
	}
	out, err := u.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: &u.name, Key: &u.key, Metadata: u.metadata, ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
	})
	if err != nil {
		return unfinished{}, err
	}
	begun := unfinished{id: out.UploadId}
	if u.resumable {
		_, err = u.sendPart(ctx, begun, u.labelPart(), label)
	}
	return begun, err
}

// find returns an interrupted upload of the key with this label, if there is one.
func (u upload) find(ctx context.Context, label store.Content) (unfinished, error) {
	want, err := checksum(label)
	if err != nil {
		return unfinished{}, err
	}
	// The key's own uploads sort first, so one page is enough.
	listed, err := u.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
		Bucket: &u.name, Prefix: &u.key, EncodingType: types.EncodingTypeUrl,
	})
	if err != nil {
		return unfinished{}, err
	}
	for _, candidate := range listed.Uploads {
		if key, err := listedKey(candidate.Key, listed.EncodingType); err != nil || key != u.key {
			continue
		}
		parts, err := u.partsOf(ctx, candidate.UploadId)
		if err != nil && codeOf(err) != "NoSuchUpload" {
			return unfinished{}, err
		}
		if aws.ToString(parts[u.labelPart()].ChecksumCRC32) == want {
			return unfinished{candidate.UploadId, parts}, nil
		}
	}
	return unfinished{}, nil
}

func (u upload) partsOf(ctx context.Context, id *string) (map[int32]types.Part, error) {
	parts := map[int32]types.Part{}
	pages := s3.NewListPartsPaginator(u.client, &s3.ListPartsInput{Bucket: &u.name, Key: &u.key, UploadId: id})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, part := range page.Parts {
			parts[aws.ToInt32(part.PartNumber)] = part
		}
	}
	return parts, nil
}

func (u upload) finish(ctx context.Context, begun unfinished) (string, error) {
	size := u.content.Size()
	count, length := partsFor(size)
	parts := make([]types.CompletedPart, count)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i := range parts {
		group.Go(func() (err error) {
			if err := sending.Err(); err != nil {
				return err
			}
			offset := int64(i) * length
			parts[i], err = u.sendPart(sending, begun, int32(i+1), io.NewSectionReader(u.content, offset, min(length, size-offset)))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	out, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.name, Key: &u.key, UploadId: begun.id, IfNoneMatch: u.ifNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	if err == nil {
		return aws.ToString(out.VersionId), nil
	}
	if u.resumable && codeOf(err) == "NoSuchUpload" {
		// The SDK repeats a request whose reply was lost, and the first may have worked.
		newest, failure := u.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &u.name, Key: &u.key})
		if failure == nil && bytes.Equal(labelOf(aws.ToInt64(newest.ContentLength), newest.Metadata), labelOf(size, u.metadata)) {
			return aws.ToString(newest.VersionId), nil
		}
	}
	return "", err
}

// sendPart uploads a part, unless the upload already holds these bytes as that part.
func (u upload) sendPart(ctx context.Context, to unfinished, number int32, content store.Content) (types.CompletedPart, error) {
	sum, err := checksum(content)
	if err != nil {
		return types.CompletedPart{}, err
	}
	done := types.CompletedPart{PartNumber: &number, ChecksumCRC32: &sum}
	if held := to.parts[number]; aws.ToString(held.ChecksumCRC32) == sum && aws.ToInt64(held.Size) == content.Size() {
		done.ETag = held.ETag
		return done, nil
	}
	out, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &u.name, Key: &u.key, UploadId: to.id, PartNumber: &number,
		Body: store.Stream(content), ContentLength: new(content.Size()), ChecksumCRC32: &sum,
	})
	if err == nil {
		done.ETag = out.ETag
	}
	return done, err
}

// checksum returns a CRC-32 as S3 writes it.
func checksum(content store.Content) (string, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, store.Stream(content))
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}

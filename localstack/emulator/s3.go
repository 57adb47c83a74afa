package emulator

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"custody/localstack/cfn"
	"custody/localstack/iam"
)

// s3Operation names a path-style request, and the action that allows it.
func s3Operation(request *http.Request, key string) (operation, action string) {
	// The rest of a query only says how to page or which version to take.
	var subresource string
	for _, name := range []string{
		"versions", "uploads", "uploadId", "list-type", "delete", "acl", "tagging", "retention", "legal-hold", "attributes", "restore",
	} {
		if request.URL.Query().Has(name) {
			subresource = name
		}
	}
	if request.Header.Get("X-Amz-Copy-Source") != "" {
		subresource = "copy"
	}
	target := " object "
	if key == "" {
		target = " bucket "
	}
	known := map[string][2]string{
		"GET bucket list-type":   {"ListObjectsV2", "ListBucket"},
		"GET bucket versions":    {"ListObjectVersions", "ListBucketVersions"},
		"GET bucket uploads":     {"ListMultipartUploads", "ListBucketMultipartUploads"},
		"HEAD bucket ":           {"HeadBucket", "ListBucket"},
		"GET object ":            {"GetObject", "GetObject"},
		"HEAD object ":           {"HeadObject", "GetObject"},
		"PUT object ":            {"PutObject", "PutObject"},
		"DELETE object ":         {"DeleteObject", "DeleteObject"},
		"POST object uploads":    {"CreateMultipartUpload", "PutObject"},
		"PUT object uploadId":    {"UploadPart", "PutObject"},
		"POST object uploadId":   {"CompleteMultipartUpload", "PutObject"},
		"GET object uploadId":    {"ListParts", "ListMultipartUploadParts"},
		"DELETE object uploadId": {"AbortMultipartUpload", "AbortMultipartUpload"},
	}[request.Method+target+subresource]
	if request.URL.Query().Has("versionId") {
		known[1] += "Version"
	}
	return known[0], "s3:" + known[1]
}

func (e *Emulator) routeS3(x *exchange) error {
	name, key, _ := strings.Cut(strings.TrimPrefix(x.request.URL.Path, "/"), "/")
	var action string
	x.Operation, action = s3Operation(x.request, key)
	if x.Operation == "" {
		return x.unknown()
	}
	bucket := e.Stack.Find(cfn.Bucket, name)
	if bucket == nil {
		return e.deny(x.Principal, iam.Request{Action: action, Resource: "arn:aws:s3:::" + name})
	}
	if key == "" {
		x.need(action, bucket.ARN, "s3:prefix", x.request.URL.Query().Get("prefix"))
		return nil
	}
	if err := checkObject(key, x.request.Header); err != nil {
		return e.invalid(x, "InvalidArgument", "%v", err)
	}
	creates := x.Operation == "PutObject" || x.Operation == "CompleteMultipartUpload"
	var conditions []string
	if creates {
		conditions = append(conditions, "s3:ObjectCreationOperation", "true")
	}
	if value := x.request.Header.Get("If-None-Match"); value != "" {
		conditions = append(conditions, "s3:if-none-match", value)
	}
	x.need(action, bucket.ARN+"/"+key, conditions...)
	for _, rule := range bucket.Properties.Get("BucketEncryption", "ServerSideEncryptionConfiguration").List() {
		x.needKey(rule.Get("ServerSideEncryptionByDefault", "KMSMasterKeyID"), map[string][]string{
			"GetObject": {"kms:Decrypt"}, "PutObject": {"kms:GenerateDataKey"}, "UploadPart": {"kms:GenerateDataKey", "kms:Decrypt"},
		}[x.Operation]...)
	}
	x.answer = func() (*http.Response, error) { return e.answerObject(x, bucket, key, creates) }
	return nil
}

func (e *Emulator) answerObject(x *exchange, bucket *cfn.Resource, key string, creates bool) (*http.Response, error) {
	reads := x.Operation == "GetObject" || x.Operation == "HeadObject"
	lock := e.objects.of(x.Resource)
	if reads {
		lock.RLock()
		defer lock.RUnlock()
	} else if creates {
		lock.Lock()
		defer lock.Unlock()
	}
	if x.Operation == "CompleteMultipartUpload" {
		if err := e.checkParts(x, bucket, key); err != nil {
			return nil, err
		}
	}
	if x.Operation == "PutObject" && x.request.Header.Get("If-None-Match") != "" && x.request.ContentLength > 64<<10 {
		// The gateway would refuse by closing the connection on a body this large.
		if _, err := e.buckets().HeadObject(e.ctx, &s3.HeadObjectInput{Bucket: &bucket.Name, Key: &key}); err == nil {
			return nil, &refusal{http.StatusPreconditionFailed, "PreconditionFailed", "The key exists."}
		}
	}
	// A write must run to its end if its caller dies, or its event would be lost.
	response, err := e.forward(x.request.WithContext(e.ctx), nil)
	switch {
	case err != nil:
		return nil, err
	case creates && response.StatusCode == http.StatusOK:
		e.objectCreated(bucket, key, x.Operation, response.Header.Get("X-Amz-Version-Id"))
	case reads && response.StatusCode == http.StatusNotFound:
		// S3 tells only those who may list a bucket that a key is not in it.
		if list := (iam.Request{Action: "s3:ListBucket", Resource: bucket.ARN}); !e.policies.Allows(x.Principal, list) {
			_ = response.Body.Close()
			return nil, e.deny(x.Principal, list)
		}
	}
	return response, nil
}

// objectLocks make a write appear all at once, as S3's do. A gateway over files
// takes several steps to put a new version in the place of an old one.
type objectLocks [1024]sync.RWMutex

func (l *objectLocks) of(object string) *sync.RWMutex {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(object))
	return &l[sum.Sum32()%uint32(len(l))]
}

func (e *Emulator) objectCreated(bucket *cfn.Resource, key, operation, version string) {
	faults := e.faults.get()
	if !bucket.Properties.Get("NotificationConfiguration").Exists() || e.injects("DropEvent", faults.DropEvent) {
		return
	}
	body, _ := json.Marshal(map[string]any{"Records": []any{map[string]any{
		"eventVersion": "2.1", "eventSource": "aws:s3", "awsRegion": cfn.Region, "eventTime": time.Now().UTC(),
		"eventName": "ObjectCreated:" + strings.TrimSuffix(operation, "Object"),
		"s3": map[string]any{
			"bucket": events.S3Bucket{Name: bucket.Name, Arn: bucket.ARN},
			"object": map[string]string{"key": strings.ReplaceAll(url.QueryEscape(key), "%2F", "/"), "versionId": version},
		},
	}}})
	deliver := func() {
		e.holdBack()
		e.report("sending a bucket event", e.notify(e.ctx, bucket, string(body)))
	}
	go deliver()
	if e.injects("Duplicate", faults.Duplicate) {
		go deliver()
	}
}

// notify sends a message to each queue that takes the bucket's events.
func (e *Emulator) notify(ctx context.Context, bucket *cfn.Resource, body string) error {
	for _, target := range bucket.Properties.Get("NotificationConfiguration", "QueueConfigurations").List() {
		queue := e.Stack.Find(cfn.Queue, target.Get("Queue").String())
		if _, err := e.queues().SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: &queue.Ref, MessageBody: &body}); err != nil {
			return err
		}
	}
	return nil
}

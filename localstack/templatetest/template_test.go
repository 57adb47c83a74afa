// Package templatetest holds template.yaml to what cfn-lint does not check.
package templatetest

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/localstack/cfn"
	"custody/localstack/iam"
	"custody/shared/backend/metrics"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/matter/settings"
	"custody/shared/matter/stack"
	"custody/shared/testkit/testprog"
)

const endpoint = "https://sqs.ap-southeast-2.amazonaws.com"

func load(t *testing.T, parameters map[string]string) *cfn.Stack {
	t.Helper()
	given := map[string]string{"MatterName": "acme", "ImageUri": "image"}
	maps.Copy(given, parameters)
	s, err := cfn.Load("../../template.yaml", given, endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func describe(t *testing.T, s *cfn.Stack) (d stack.Description) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(s.Resources["MatterParameter"].Properties.Get("Value").String()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d); err != nil {
		t.Fatal(err)
	}
	return d
}

func expect(t *testing.T, r *cfn.Resource, want string, path ...string) {
	t.Helper()
	if got := r.Properties.Get(path...).String(); got != want {
		t.Errorf("%s has %s %q, want %q", r.ID, strings.Join(path, "."), got, want)
	}
}

func TestDefaultsAgreeWithTheSettings(t *testing.T) {
	d := describe(t, load(t, nil))
	want := settings.AWS()
	// The image always has Tesseract.
	want.OCR = true
	if got, err := settings.AWS().With(d.Settings); err != nil || !reflect.DeepEqual(got, want) || d.Format != stack.Format {
		t.Errorf("format %d gives %+v (%v), want %+v", d.Format, got, err, want)
	}
}

func TestEachLaneIsCappedAndRedriven(t *testing.T) {
	for _, reserve := range []string{"true", "false"} {
		s := load(t, map[string]string{
			"ReserveConcurrency": reserve, "Attempts": "11", "IngestConcurrency": "12", "OcrConcurrency": "13", "RedactConcurrency": "14",
		})
		d := describe(t, s)
		if d.Settings["retry.attempts"] != "11" || len(d.Lanes) != len(evidence.Lanes())-1 {
			t.Errorf("the programs are told %+v", d)
		}
		for name, lane := range d.Lanes {
			function := s.Find(cfn.Function, lane.Function)
			source := s.Find(cfn.Queue, lane.URL)
			mapping := function.Properties.Get("Events", "Prompts", "Properties")
			limit := mapping.Get("ScalingConfig", "MaximumConcurrency")
			if limit.Int() != lane.Concurrency || mapping.Get("Queue").String() != source.ARN {
				t.Errorf("the %s lane is described as %+v and mapped as %v", name, lane, mapping)
			}
			expect(t, function, map[bool]string{true: limit.String()}[d.Reserved], "ReservedConcurrentExecutions")
			expect(t, function, "Allow", "RecursiveLoop")
			// Only small items gain from a batch, and Lambda refuses one of over 10 that has no window.
			batched := mapping.Get("BatchSize").Int() > 1
			if batched != (name == evidence.IngestLane) || batched != mapping.Get("MaximumBatchingWindowInSeconds").Exists() {
				t.Errorf("the %s lane is batched as %v", name, mapping)
			}
			expect(t, source, "11", "RedrivePolicy", "maxReceiveCount")
			expect(t, source, s.Find(cfn.Queue, lane.DeadURL).ARN, "RedrivePolicy", "deadLetterTargetArn")
		}
	}
}

func TestEveryQueueHasAReaderWithTimeToSpare(t *testing.T) {
	s := load(t, nil)
	readers := map[string]int{}
	for _, function := range s.OfType(cfn.Function) {
		for _, name := range function.Properties.Get("Events").Keys() {
			mapping := function.Properties.Get("Events", name, "Properties")
			if q := s.Find(cfn.Queue, mapping.Get("Queue").String()); q != nil {
				readers[q.ID]++
				if q.Properties.Get("VisibilityTimeout").Int() < 6*function.Properties.Get("Timeout").Int() {
					t.Errorf("%s hides a message for under six times the timeout of %s", q.ID, function.ID)
				}
				if !slices.Contains(mapping.Get("FunctionResponseTypes").Strings(), "ReportBatchItemFailures") {
					t.Errorf("the failures that %s reports would be deleted from %s", function.ID, q.ID)
				}
			}
		}
	}
	for _, q := range s.OfType(cfn.Queue) {
		expect(t, q, "1209600", "MessageRetentionPeriod")
		if readers[q.ID] != 1 {
			t.Errorf("%s has %d readers", q.ID, readers[q.ID])
		}
	}
}

func TestOnlyEvidenceSendsEvents(t *testing.T) {
	s := load(t, nil)
	bucket := s.Resources["EvidenceBucket"]
	for _, other := range s.OfType(cfn.Bucket) {
		if other.Properties.Get("NotificationConfiguration").Exists() != (other == bucket) {
			t.Errorf("%s has the wrong notifications", other.ID)
		}
	}
	// S3 sends a test event when the bucket is made, and fails the stack if it cannot.
	allow := s.Resources[bucket.Entry.Get("DependsOn").String()].Properties.Get("PolicyDocument", "Statement").List()[0]
	target := bucket.Properties.Get("NotificationConfiguration", "QueueConfigurations").List()[0]
	if allow.Get("Condition", "ArnEquals", "aws:SourceArn").String() != bucket.ARN ||
		allow.Get("Resource").String() != target.Get("Queue").String() ||
		!allow.Get("Condition", "StringEquals", "aws:SourceAccount").Exists() || target.Get("Event").String() != "s3:ObjectCreated:*" {
		t.Errorf("%v does not admit %v", allow, target)
	}
}

func TestDataIsKeptEncryptedAndPrivate(t *testing.T) {
	s := load(t, nil)
	key := s.Resources["DataKey"].ARN
	for _, r := range s.Resources {
		switch r.Type {
		case cfn.Bucket:
			expect(t, r, "Enabled", "VersioningConfiguration", "Status")
			for _, block := range []string{"BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"} {
				expect(t, r, "true", "PublicAccessBlockConfiguration", block)
			}
			rule := r.Properties.Get("BucketEncryption", "ServerSideEncryptionConfiguration").List()[0]
			if rule.Get("ServerSideEncryptionByDefault", "KMSMasterKeyID").String() != key {
				t.Errorf("%s is not under the matter's key", r.ID)
			}
		case cfn.Table:
			expect(t, r, key, "SSESpecification", "KMSMasterKeyId")
			expect(t, r, "true", "DeletionProtectionEnabled")
			expect(t, r, "true", "PointInTimeRecoverySpecification", "PointInTimeRecoveryEnabled")
		case cfn.Queue:
			expect(t, r, key, "KmsMasterKeyId")
		case "AWS::Logs::LogGroup":
			expect(t, r, key, "KmsKeyId")
			expect(t, r, "365", "RetentionInDays")
		}
		kept := r.Entry.Get("DeletionPolicy").String() == "RetainExceptOnCreate" && r.Entry.Get("UpdateReplacePolicy").String() == "Retain"
		if slices.Contains([]string{cfn.Bucket, cfn.BucketPolicy, cfn.Table, cfn.Key}, r.Type) && !kept {
			t.Errorf("%s would go with the stack", r.ID)
		}
	}
	for _, id := range []string{"EvidenceBucket", "LogBucket"} {
		expect(t, s.Resources[id], "GOVERNANCE", "ObjectLockConfiguration", "Rule", "DefaultRetention", "Mode")
	}
}

func policies(t *testing.T, s *cfn.Stack) *iam.Policies {
	t.Helper()
	p, err := iam.Read(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhoMayChangeWhat(t *testing.T) {
	s := load(t, nil)
	p := policies(t, s)
	principals := []string{"AuditorPolicy", "OperatorPolicy", "UploaderPolicy"}
	for _, role := range s.OfType(cfn.Role) {
		principals = append(principals, role.ID)
	}
	evidence := s.Resources["EvidenceBucket"].ARN
	log := s.Resources["LogBucket"].ARN
	events := s.Resources["EventTable"].ARN
	check := func(action, resource string, context map[string][]string, want ...string) {
		t.Helper()
		got := slices.DeleteFunc(slices.Clone(principals), func(principal string) bool {
			return !p.Allows(principal, iam.Request{Action: action, Resource: resource, Context: context})
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s on %s with %v is allowed to %v, want %v", action, resource, context, got, want)
		}
	}
	check("s3:PutObject", evidence+"/a", nil, "OperatorPolicy", "UploaderPolicy")
	check("s3:PutObject", log+"/a", map[string][]string{"s3:objectcreationoperation": {"true"}, "s3:if-none-match": {"*"}}, "SealerRole")
	check("s3:PutObject", log+"/a", map[string][]string{"s3:objectcreationoperation": {"true"}})
	const encryption = "s3:x-amz-server-side-encryption"
	check("s3:PutObject", evidence+"/a", map[string][]string{encryption + "-aws-kms-key-id": {s.Resources["DataKey"].ARN}},
		"OperatorPolicy", "UploaderPolicy")
	for _, header := range []string{encryption, encryption + "-aws-kms-key-id", encryption + "-customer-algorithm"} {
		check("s3:PutObject", evidence+"/a", map[string][]string{header: {"AES256"}})
	}
	check("s3:PutObject", s.Resources["DerivedBucket"].ARN+"/blobs/a", map[string][]string{"s3:objectcreationoperation": {"true"}})
	check("s3:PutObject", s.Resources["DerivedBucket"].ARN+"/packs/a", map[string][]string{"s3:objectcreationoperation": {"true"}})
	check("s3:DeleteObject", s.Resources["DerivedBucket"].ARN+"/packs/a", nil)
	check("dynamodb:PutItem", s.Resources["BlobTable"].ARN, nil, "OperatorPolicy", "IngestRole", "LongTaskRole", "OcrRole", "RedactRole")
	check("dynamodb:DeleteItem", s.Resources["BlobTable"].ARN, nil)
	check("s3:PutObject", s.Resources["ExportsBucket"].ARN+"/latest/items/symlink.txt", nil, "OperatorPolicy")
	check("s3:PutObject", s.Resources["ExportsBucket"].ARN+"/athena/a", nil, "AuditorPolicy", "OperatorPolicy")
	secret := s.Resources["DerivedBucket"].ARN + "/secrets/a"
	check("s3:PutObject", secret, map[string][]string{"s3:objectcreationoperation": {"true"}, "s3:if-none-match": {"*"}}, "OperatorPolicy")
	check("s3:PutObject", secret, map[string][]string{"s3:objectcreationoperation": {"true"}})
	check("s3:GetObject", secret, nil, "OperatorPolicy")
	check("s3:GetObjectVersion", secret, nil, "OperatorPolicy")
	check("s3:DeleteObject", secret, nil)
	check("kms:Sign", s.Resources["SigningKey"].ARN, nil, "OperatorPolicy", "SealerRole")
	check("dynamodb:DeleteItem", events, nil)
	check("dynamodb:DeleteItem", s.Resources["RowTable"].ARN, nil)
	check("dynamodb:UpdateItem", events, map[string][]string{"dynamodb:attributes": {"id", "seq", "body"}})
	for _, bucket := range []string{evidence, log} {
		for _, action := range []string{"DeleteObject", "DeleteObjectVersion", "PutObjectRetention", "BypassGovernanceRetention"} {
			check("s3:"+action, bucket+"/a", nil)
		}
		for _, action := range []string{"PutBucketPolicy", "PutBucketVersioning", "PutLifecycleConfiguration",
			"PutBucketObjectLockConfiguration"} {
			check("s3:"+action, bucket, nil)
		}
	}
	plain := map[string][]string{"aws:securetransport": {"false"}}
	for _, bucket := range s.OfType(cfn.Bucket) {
		check("s3:ListBucket", bucket.ARN, plain)
	}
	for _, q := range s.OfType(cfn.Queue) {
		check("sqs:GetQueueAttributes", q.ARN, plain)
	}
}

func TestTwoMattersShareAnAccount(t *testing.T) {
	// One name starts with the other, which a careless wildcard would cover.
	first := load(t, nil)
	second := load(t, map[string]string{"MatterName": "acme-2"})
	p := policies(t, first)
	for id, r := range second.Resources {
		if r.ARN == first.Resources[id].ARN {
			t.Errorf("both matters have %s", r.ARN)
		}
		for principal := range first.Resources {
			for _, action := range []string{"s3:GetObject", "s3:ListBucket", "dynamodb:GetItem", "sqs:SendMessage", "ssm:GetParameter",
				"kms:Sign", "logs:PutLogEvents", "lambda:PutFunctionConcurrency"} {
				if p.Allows(principal, iam.Request{Action: action, Resource: r.ARN}) ||
					p.Allows(principal, iam.Request{Action: action, Resource: r.ARN + "/a"}) {
					t.Errorf("%s may %s on the other matter's %s", principal, action, id)
				}
			}
		}
	}
}

func TestTheLongestNameFits(t *testing.T) {
	s := load(t, map[string]string{"MatterName": strings.Repeat("a", 32), "VpcId": "vpc-1",
		"SubnetIds": strings.Repeat("subnet-0123456789abcdef0,", 5) + "subnet-1"})
	for kind, limit := range map[string]int{cfn.Bucket: 63, cfn.Queue: 80, cfn.Function: 64} {
		for _, r := range s.OfType(kind) {
			if len(r.Name) > limit {
				t.Errorf("%s is over %d characters", r.Name, limit)
			}
		}
	}
	// A parameter and a function's environment each hold 4 KB.
	if size := len(s.Resources["MatterParameter"].Properties.Get("Value").String()); size > 3800 {
		t.Errorf("the description has %d bytes", size)
	}
	for _, policy := range s.OfType(cfn.ManagedPolicy) {
		var document json.RawMessage
		if err := policy.Properties.Get("PolicyDocument").Decode(&document); err != nil || len(document) > 6000 {
			t.Errorf("%s has %d of IAM's 6,144 characters (%v)", policy.ID, len(document), err)
		}
	}
}

func TestTheTaskFitsFargate(t *testing.T) {
	own := load(t, nil)
	given := load(t, map[string]string{"VpcId": "vpc-1", "SubnetIds": "subnet-1,subnet-2"})
	if task := describe(t, own).Task; task.PublicIP != "ENABLED" || strings.Count(task.Subnets, ",") != 1 ||
		own.Find(cfn.TaskDefinition, task.Definition) == nil {
		t.Errorf("in its own network the task is %+v", task)
	}
	if task := describe(t, given).Task; task.PublicIP != "DISABLED" || task.Subnets != "subnet-1,subnet-2" || given.Resources["Vpc"] != nil {
		t.Errorf("in the given subnets the task is %+v", task)
	}
	task := own.Resources["LongTask"].Properties
	container := task.Get("ContainerDefinitions").List()[0]
	memory := task.Get("Memory").Int()
	storage := task.Get("EphemeralStorage", "SizeInGiB").Int()
	if task.Get("Cpu").Int() != 2048 || memory > 16384 || int64(memory)<<20 <= settings.AWS().LongParserMemory ||
		storage < 21 || storage > 200 ||
		container.Get("StopTimeout").Int() > 120 || container.Get("Name").String() != describe(t, own).Task.Container {
		t.Errorf("Fargate would refuse %v", task)
	}
	if own.Resources["TaskSecurityGroup"].Properties.Get("SecurityGroupIngress").Exists() {
		t.Error("the task has an inbound port")
	}
}

func TestChosenZonesReplaceTheFirstTwo(t *testing.T) {
	first := load(t, nil)
	chosen := load(t, map[string]string{"ZoneIds": "use1-az2,use1-az4"})
	ranges := map[string]bool{}
	for subnet, zone := range map[string]string{"SubnetA": "use1-az2", "SubnetB": "use1-az4"} {
		expect(t, chosen.Resources[subnet], zone, "AvailabilityZoneId")
		expect(t, chosen.Resources[subnet], "", "AvailabilityZone")
		expect(t, first.Resources[subnet], "", "AvailabilityZoneId")
		ranges[first.Resources[subnet].Properties.Get("CidrBlock").String()] = true
		ranges[chosen.Resources[subnet].Properties.Get("CidrBlock").String()] = true
	}
	if len(ranges) != 4 {
		t.Errorf("a stack could not move to chosen zones, since its subnets would share the ranges %v", ranges)
	}
}

func TestTheSweeperHasASlotAndWaitsForEachLane(t *testing.T) {
	s := load(t, nil)
	sweeper := s.Resources["SweeperFunction"]
	expect(t, sweeper, "1", "ReservedConcurrentExecutions")
	for name, lane := range describe(t, s).Lanes {
		function := s.Find(cfn.Function, lane.Function)
		mapping := function.ID + function.Properties.Get("Events").Keys()[0]
		if !slices.Contains(sweeper.Entry.Get("DependsOn").Strings(), mapping) {
			t.Errorf("a sweep could come before the %s lane has its mapping", name)
		}
	}
}

func TestAlarmsAndTheDashboardUseMetricsThatAreWritten(t *testing.T) {
	var line bytes.Buffer
	emf := metrics.NewEMF(&line, "acme")
	emf.Item(evidence.IngestLane, evidence.DeadLetter, 1)
	emf.Item(evidence.IngestLane, evidence.Excepted, 1)
	emf.Lane(evidence.IngestLane, queue.Depth{Waiting: 1, Dead: 1}, true)
	emf.Retry(evidence.IngestLane)
	emf.Put("Sealed", 1)
	emf.Put("SealerStopped", 1)
	for _, result := range []evidence.Integrity{evidence.Matched, evidence.Mismatch, evidence.Unlisted, evidence.Unverified} {
		emf.Integrity(result)
	}
	for _, stage := range []string{"fetch", "hash", "extract", "commit"} {
		emf.Stage(stage, time.Second)
	}
	emf.Flush()
	check := func(user, namespace, name, dimension, value string) {
		if namespace == metrics.Namespace &&
			(!strings.Contains(line.String(), `"Name":"`+name+`"`) || !strings.Contains(line.String(), `"`+dimension+`":"`+value+`"`)) {
			t.Errorf("%s uses %s by %s=%s, which nothing writes", user, name, dimension, value)
		}
	}
	s := load(t, map[string]string{"ShowDashboard": "true"})
	for _, alarm := range s.OfType("AWS::CloudWatch::Alarm") {
		used := []cfn.Value{alarm.Properties}
		for _, query := range alarm.Properties.Get("Metrics").List() {
			used = append(used, query.Get("MetricStat", "Metric"))
		}
		for _, metric := range used {
			dimension := append(metric.Get("Dimensions").List(), cfn.Value{})[0]
			check(alarm.ID, metric.Get("Namespace").String(), metric.Get("MetricName").String(), dimension.Get("Name").String(),
				dimension.Get("Value").String())
		}
		if !slices.Contains(alarm.Properties.Get("AlarmActions").Strings(), s.Resources["AlarmTopic"].Ref) {
			t.Errorf("%s tells nobody", alarm.ID)
		}
	}
	var dashboard struct {
		Widgets []struct{ Properties struct{ Metrics [][4]string } }
	}
	if err := json.Unmarshal([]byte(s.Resources["Dashboard"].Properties.Get("DashboardBody").String()), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, widget := range dashboard.Widgets {
		for _, metric := range widget.Properties.Metrics {
			check("the dashboard", metric[0], metric[1], metric[2], metric[3])
		}
	}
}

// docs/cost.md prices an idle stack by these.
func TestWhatAnIdleStackPaysFor(t *testing.T) {
	s := load(t, nil)
	watched := s.AlarmMetrics()
	if watched != 17 || len(s.OfType(cfn.Key)) != 2 || s.Resources["Dashboard"] != nil {
		t.Errorf("the stack has alarms on %d metrics, %d keys and the dashboard %v", watched, len(s.OfType(cfn.Key)), s.Resources["Dashboard"])
	}
}

func TestEveryFunctionsErrorsReachTheAlarm(t *testing.T) {
	s := load(t, nil)
	alarm := s.Resources["FunctionErrorsAlarm"]
	for _, function := range s.OfType(cfn.Function) {
		filter := s.Resources[strings.TrimSuffix(function.ID, "Function")+"ErrorsFilter"]
		if filter == nil {
			t.Fatalf("%s has no filter", function.ID)
		}
		expect(t, filter, function.Properties.Get("LoggingConfig", "LogGroup").String(), "LogGroupName")
		metric := filter.Properties.Get("MetricTransformations").List()[0]
		expect(t, alarm, metric.Get("MetricNamespace").String(), "Namespace")
		expect(t, alarm, metric.Get("MetricName").String(), "MetricName")
	}
}

func TestLargeObjectsMoveToStorageThatIsReadAtOnce(t *testing.T) {
	for _, bucket := range load(t, nil).OfType(cfn.Bucket) {
		var classes []string
		for _, rule := range bucket.Properties.Get("LifecycleConfiguration", "Rules").List() {
			for _, transition := range rule.Get("Transitions").List() {
				classes = append(classes, transition.Get("StorageClass").String())
			}
		}
		// The archive tiers, which that configuration would turn on, need a restore before a read.
		if !slices.Equal(classes, []string{"INTELLIGENT_TIERING"}) || bucket.Properties.Get("IntelligentTieringConfigurations").Exists() {
			t.Errorf("%s moves objects to %v", bucket.ID, classes)
		}
	}
}

func TestEachZipFunctionBuildsAStaticBootstrap(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("set CI=1 to run this test: it compiles everything again, for arm64")
	}
	for _, function := range load(t, nil).OfType(cfn.Function) {
		if function.Entry.Get("Metadata", "BuildMethod").String() != "makefile" {
			expect(t, function, "Image", "PackageType")
			continue
		}
		dir := t.TempDir()
		build := exec.Command(testprog.Path(t, "make"), "-C", filepath.Join("../..", function.Properties.Get("CodeUri").String()),
			"build-"+function.ID)
		build.Env = append(os.Environ(), "ARTIFACTS_DIR="+dir, "LAMBDA_ARCH="+function.Properties.Get("Architectures").Strings()[0])
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		program, err := elf.Open(filepath.Join(dir, function.Properties.Get("Handler").String()))
		if err != nil {
			t.Fatal(err)
		}
		if program.Machine != elf.EM_AARCH64 || function.Properties.Get("Architectures").Strings()[0] != "arm64" ||
			program.Section(".interp") != nil {
			t.Errorf("%s is for %s, or is not static", function.ID, program.Machine)
		}
		_ = program.Close()
	}
}

func TestBadParametersAreRefused(t *testing.T) {
	for name, value := range map[string]string{"MatterName": "Acme", "Attempts": "4", "IngestConcurrency": "1", "LockMode": "none",
		"LongSize": "big", "Unknown": "1"} {
		given := map[string]string{"MatterName": "acme", "ImageUri": "image"}
		given[name] = value
		if _, err := cfn.Load("../../template.yaml", given, ""); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}

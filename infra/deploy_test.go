//go:build unix

// Package infra tests `make deploy` against stand-ins for go, aws, sam and docker,
// which record their arguments. The script's PATH holds nothing that reaches AWS.
package infra

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"custody/shared/testkit/testprog"
)

const repository = "111111111111.dkr.ecr.eu-west-2.amazonaws.com/custody-acme"

// standIn fails at the call that starts with $FAIL, and otherwise answers from the environment.
const standIn = `#!/bin/sh
call="${0##*/} $*"
echo "$call${GOARCH:+ GOARCH=$GOARCH}" >>calls
case $call in
"${FAIL:-nothing}"*) echo "the stand-in refuses" >&2; exit 1 ;;
"aws configure get region") exit 1 ;;
"aws sts "*Arn*) echo arn:aws:iam::111111111111:user/admin ;;
"aws sts "*) echo 111111111111 ;;
"aws cloudformation "*ParameterKey*) printf 'IngestConcurrency\t%s\nZoneIds\t\n' "${INGEST:-50}" ;;
"aws cloudformation "*) [ -n "$STATE" ] && echo "$STATE" || { echo "Stack with id custody-acme does not exist" >&2; exit 254; } ;;
"aws lambda get-function-concurrency"*) echo "${RESERVED:-None}" ;;
"aws service-quotas "*) echo "${VCPUS:-6.0}" ;;
"aws ec2 "*) echo "${ZONES:-euw2-az1 euw2-az2 euw2-az3}" ;;
"aws lambda "*) echo "${FREE:-1000}" ;;
"aws ecr describe-repositories"*) [ -z "$STATE" ] || echo ` + repository + ` ;;
"aws ecr create-repository"*) echo ` + repository + ` ;;
"aws ecr get-login-password") echo hunter2 ;;
"aws ecr describe-images"*) echo sha256:abc ;;
"docker login"*) read -r password; [ "$password" = hunter2 ] ;;
"sam build"*) ARTIFACTS_DIR=out make -s build-IngestFunction ;;
esac
`

// A checkout is a copy of what the script reads.
type checkout struct {
	t   *testing.T
	dir string
}

func newCheckout(t *testing.T, settings string) checkout {
	c := checkout{t, t.TempDir()}
	for _, name := range []string{
		"Makefile", "template.yaml", "infra/deploy", "infra/fit-account", "infra/deploy.mk", "infra/functions.mk", "infra/bootstrap",
		"tools/licences", "shared/extract/pdf/pdfium/licenses/pdfium.txt",
	} {
		c.write(name, read(t, filepath.Join("..", name)))
	}
	if settings != "" {
		c.write("infra/matters/acme.conf", settings)
	}
	for _, name := range []string{"go", "aws", "sam", "docker"} {
		c.write("path/"+name, standIn)
	}
	for _, name := range []string{"make", "sed", "awk", "tr", "date", "dirname", "id", "mkdir", "cp", "cat", "sort"} {
		c.must(os.Symlink(testprog.Path(t, name), filepath.Join(c.dir, "path", name)))
	}
	return c
}

func (c checkout) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (c checkout) write(name, content string) {
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	c.must(os.WriteFile(path, []byte(content), 0o700))
}

// deploy runs make deploy with these variables, and returns its output and the stand-ins' calls.
func (c checkout) deploy(succeeds bool, variables ...string) (output, calls string) {
	c.t.Helper()
	return c.make(succeeds, append([]string{"deploy", "MATTER=acme", "VERSION=v9", "AWS_REGION=eu-west-2"}, variables...)...)
}

func (c checkout) make(succeeds bool, args ...string) (output, calls string) {
	c.t.Helper()
	c.write("calls", "")
	cmd := exec.Command(filepath.Join(c.dir, "path", "make"), args...)
	cmd.Dir = c.dir
	cmd.Env = []string{"PATH=" + filepath.Join(c.dir, "path")}
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		c.t.Fatalf("make %s gave %v:\n%s", args[0], err, out)
	}
	return string(out), read(c.t, filepath.Join(c.dir, "calls"))
}

// inOrder requires lines that match these patterns, in which … is anything.
func inOrder(t *testing.T, calls string, patterns ...string) {
	t.Helper()
	rest := calls
	for _, pattern := range patterns {
		at := regexp.MustCompile("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*") + "$").FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%q is absent or out of order in:\n%s", pattern, calls)
		}
		rest = rest[at[1]:]
	}
}

func TestAFirstDeploymentNeedsNoSettings(t *testing.T) {
	c := newCheckout(t, "")
	output, calls := c.deploy(true)
	const parameters = "--parameter-overrides MatterName=acme ImageUri=" + repository +
		`@sha256:abc Architecture=arm64 ZoneIds="euw2-az1,euw2-az2"`
	inOrder(t, calls,
		"go build …version=v9… ./functions/longtask ./functions/ocr ./functions/redact GOARCH=arm64",
		"docker buildx build …--provenance=false --platform linux/arm64 …--tag custody-acme dist/image",
		"aws ecr create-repository --repository-name custody-acme …",
		"aws ecr set-repository-policy --repository-name custody-acme …",
		"docker login … 111111111111.dkr.ecr.eu-west-2.amazonaws.com",
		"docker push "+repository+":…",
		"sam build …"+parameters,
		"go build …version=v9… -o out/bootstrap ./functions/ingest GOARCH=arm64",
		"sam deploy …--stack-name custody-acme --region eu-west-2 …"+parameters+" DeletionProtection=false",
		"sam deploy …"+parameters+" DeletionProtection=true",
		"docker push "+repository+":deployed-…",
		"aws ecr put-lifecycle-policy --repository-name custody-acme …file://infra/image-lifecycle.json")
	if read(t, filepath.Join(c.dir, "dist/image/licenses/pdfium/pdfium.txt")) == "" {
		t.Error("the image lacks PDFium's licence")
	}
	if !strings.Contains(output, "--matter aws://acme") || strings.Contains(output+calls, "hunter2") {
		t.Errorf("it said:\n%s", output)
	}
}

func TestAnUpdateFollowsTheSettings(t *testing.T) {
	c := newCheckout(t, "# Saved on Windows\r\n\r\nRegion=us-west-1\r\nAccount=111111111111\r\nArchitecture=x86_64\r\n"+
		"Languages=deu,chi_sim\r\nAlarmEmail=\r\nLockDays=30")
	// The stack's own reservations are no longer free, and the architecture is the settings' to choose.
	_, calls := c.deploy(true, "STATE=UPDATE_COMPLETE", "FREE=100", "RESERVED=20", "ARCH=arm64", "LAMBDA_ARCH=arm64")
	inOrder(t, calls,
		"go build … GOARCH=amd64",
		"docker buildx build …--platform linux/amd64 --build-arg LANGUAGES=deu,chi_sim …",
		"aws ecr set-repository-policy …",
		"go build … ./functions/ingest GOARCH=amd64",
		`sam deploy …--region us-west-1 … Architecture=x86_64 AlarmEmail="" LockDays="30" DeletionProtection=true`)
	if strings.Contains(calls, "create-repository") || strings.Contains(calls, "DeletionProtection=false") {
		t.Errorf("it took the stack for a new one:\n%s", calls)
	}
}

func TestTheSettingsCanNameACollector(t *testing.T) {
	_, calls := newCheckout(t, "OtlpEndpoint=https://spans.example:443/otlp\nOtlpHeaders=Authorization=Bearer%20dummy\n").deploy(true)
	inOrder(t, calls, `sam deploy … OtlpEndpoint="https://spans.example:443/otlp" OtlpHeaders="Authorization=Bearer%20dummy" …`)
}

func TestTheExampleSettingsAreSound(t *testing.T) {
	example := strings.Replace(read(t, "matters/example.conf"), "123456789012", "111111111111", 1)
	newCheckout(t, example).deploy(true, "FREE=317")
}

func TestParametersAreFittedToTheAccount(t *testing.T) {
	const zones = ` ZoneIds="euw2-az1,euw2-az2"`
	for _, test := range []struct {
		name, settings string
		variables      []string
		// wantParameters is all that sam is given after the processor.
		wantParameters, wantSaid string
	}{
		{
			name: "a new account", variables: []string{"FREE=10"}, wantSaid: "the caps are lowered",
			wantParameters: ` ReserveConcurrency="false" IngestConcurrency="2" OcrConcurrency="2" RedactConcurrency="2"` + zones,
		},
		{
			name: "caps in proportion", settings: "ReserveConcurrency=false\nIngestConcurrency=200\n", variables: []string{"FREE=108"},
			wantParameters: ` ReserveConcurrency="false" IngestConcurrency="91" OcrConcurrency="5" RedactConcurrency="3"` + zones,
		},
		{
			name: "caps that just fit", variables: []string{"FREE=73"}, wantSaid: "allows no reservations",
			wantParameters: ` ReserveConcurrency="false"` + zones,
		},
		{name: "reservations that just fit", variables: []string{"FREE=167"}, wantParameters: zones},
		{name: "a stack keeps its caps and zones", variables: []string{"STATE=UPDATE_COMPLETE", "INGEST=4", "FREE=121"}},
		{
			name: "more tasks than Fargate allows", settings: "LongConcurrency=8\n", wantSaid: "quota is 6 vCPUs",
			wantParameters: ` LongConcurrency="3"` + zones,
		},
		{name: "no Fargate at all", variables: []string{"VCPUS=0.0"}, wantSaid: "no task can start", wantParameters: zones},
		{name: "an unreadable quota", variables: []string{"FAIL=aws service-quotas"}, wantSaid: "cannot read Fargate's", wantParameters: zones},
		{
			name: "a zone without Arm", variables: []string{"ZONES=use1-az2 use1-az3 use1-az4"},
			wantParameters: ` ZoneIds="use1-az2,use1-az4"`,
		},
		{
			name: "the same zone on x86", settings: "Architecture=x86_64\n", variables: []string{"ZONES=use1-az2 use1-az3 use1-az4"},
			wantParameters: ` ZoneIds="use1-az2,use1-az3"`,
		},
		{
			name: "zones of one's own", settings: "ZoneIds=use1-az3,use1-az4\n", wantSaid: "use1-az3 no Fargate on arm64",
			wantParameters: ` ZoneIds="use1-az3,use1-az4"`,
		},
		{name: "subnets of one's own", settings: "VpcId=vpc-1\nSubnetIds=subnet-1\n", wantParameters: ` VpcId="vpc-1" SubnetIds="subnet-1"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			output, calls := newCheckout(t, test.settings).deploy(true, test.variables...)
			got := regexp.MustCompile(`sam deploy .* Architecture=\w+(.*) DeletionProtection=true`).FindStringSubmatch(calls)[1]
			if got != test.wantParameters || !strings.Contains(output, test.wantSaid) {
				t.Errorf("sam was given\n%s\nwant\n%s\nand make deploy said:\n%s", got, test.wantParameters, output)
			}
		})
	}
}

func TestOnlyTheMattersFunctionsMayPullItsImage(t *testing.T) {
	_, calls := newCheckout(t, "").deploy(true)
	var policy struct {
		Statement [1]struct {
			Principal struct{ Service string }
			Condition struct{ ArnLike map[string]string }
		}
	}
	if err := json.Unmarshal([]byte(regexp.MustCompile(`--policy-text (.*)`).FindStringSubmatch(calls)[1]), &policy); err != nil {
		t.Fatal(err)
	}
	allowed := policy.Statement[0]
	const functions = "arn:aws:lambda:eu-west-2:111111111111:function:custody-acme-*"
	if allowed.Principal.Service != "lambda.amazonaws.com" || allowed.Condition.ArnLike["aws:SourceArn"] != functions {
		t.Errorf("the policy allows %+v", allowed)
	}
	if !json.Valid([]byte(read(t, "image-lifecycle.json"))) {
		t.Error("the lifecycle policy is not JSON")
	}
}

func TestSamBuildByHandSuitsEitherProcessor(t *testing.T) {
	c := newCheckout(t, "")
	for _, processor := range []string{"aarch64", "x86_64"} {
		c.write("out/bootstrap-"+processor, "#!/bin/sh\nprintf "+processor)
	}
	// Many shells have an ARCH, which says nothing of the template's.
	_, calls := c.make(true, "build-SealerFunction", "ARTIFACTS_DIR=out", "ARCH=x86_64")
	inOrder(t, calls,
		"go build … -o out/bootstrap-aarch64 ./functions/sealer GOARCH=arm64",
		"go build … -o out/bootstrap-x86_64 ./functions/sealer GOARCH=amd64")
	for _, processor := range []string{"aarch64", "x86_64"} {
		c.write("path/uname", "#!/bin/sh\necho "+processor)
		bootstrap := exec.Command(filepath.Join(c.dir, "out", "bootstrap"))
		bootstrap.Env = []string{"PATH=" + filepath.Join(c.dir, "path")}
		if started, err := bootstrap.Output(); string(started) != processor {
			t.Errorf("on %s the bootstrap started %q (%v)", processor, started, err)
		}
	}
}

func TestEachAbsentToolIsNamed(t *testing.T) {
	c := newCheckout(t, "")
	for _, tool := range []string{"go", "aws", "sam", "docker"} {
		c.must(os.Remove(filepath.Join(c.dir, "path", tool)))
	}
	output, _ := c.deploy(false)
	inOrder(t, output, "…: go is not on the PATH; install …", "…: aws is not …", "…: sam is not …", "…: docker is not …")
}

func TestRefusalsComeBeforeAnythingIsBuilt(t *testing.T) {
	for _, test := range []struct{ settings, variable, want string }{
		{variable: "MATTER=", want: "name the matter"},
		{variable: "MATTER=Acme", want: "cannot name a matter"},
		{variable: "MATTER=smith v. o'brien", want: `"smith v. o'brien" cannot name a matter`},
		{variable: "MATTER=a--b", want: "cannot name a matter"},
		{variable: "MATTER=" + strings.Repeat("a", 33), want: "cannot name a matter"},
		{variable: "AWS_REGION=", want: "no region is set"},
		{variable: "CUSTODY_BUCKET=local", want: "the emulator's settings"},
		{variable: "FAIL=docker info", want: "engine does not answer"},
		{variable: "FAIL=docker buildx", want: "no buildx"},
		{variable: "FAIL=aws sts", want: "no usable AWS credentials"},
		{variable: "FAIL=aws cloudformation", want: "cannot look up the stack custody-acme: the stand-in refuses"},
		{variable: "STATE=ROLLBACK_COMPLETE", want: "delete-stack"},
		{variable: "STATE=UPDATE_IN_PROGRESS", want: "is busy"},
		{variable: "FREE=126", want: "reserves 27 of Lambda's concurrency"},
		{settings: "IngestConcurrency=900\n", want: "reserves 917"},
		{settings: "ReserveConcurrency=true\n", variable: "FREE=10", want: "reserves 27"},
		{variable: "FREE=7", want: "needs a Lambda concurrency of 8"},
		{variable: "FAIL=aws lambda", want: "the stand-in refuses"},
		{variable: "ZONES=usw1-az1 usw1-az2", want: "no two zones with Fargate"},
		{settings: "OcrConcurrency=many\n", want: "OcrConcurrency is a number"},
		{settings: "Account=222222222222\n", want: "signed in to account 111111111111"},
		{settings: "\nLockDay=30\n", want: "acme.conf:2: there is no setting LockDay"},
		{settings: "DataKey=x\n", want: "there is no setting DataKey"},
		{settings: "LockDays = 30\n", want: "write Name=value"},
		{settings: "LockDays\n", want: "write Name=value"},
		{settings: "LockDays=30\nLockDays=3\n", want: "set twice"},
		{settings: "MatterName=other\n", want: "sets MatterName itself"},
		{settings: "Architecture=amd64\n", want: "arm64 or x86_64"},
	} {
		t.Run(test.want, func(t *testing.T) {
			output, calls := newCheckout(t, test.settings).deploy(false, cmp.Or(test.variable, "UNUSED="))
			if !strings.Contains(output, test.want) || strings.Contains(calls, "go build") {
				t.Errorf("%q with %s said\n%s\nafter\n%s", test.settings, test.variable, output, calls)
			}
		})
	}
}

func TestAStepThatFailsIsTheLast(t *testing.T) {
	for _, step := range []string{
		"go build", "docker buildx build", "aws ecr describe-repositories", "aws ecr create-repository", "aws ecr set-repository-policy",
		"aws ecr get-login-password", "docker login", "docker push", "aws ecr describe-images", "sam build", "sam deploy",
	} {
		_, calls := newCheckout(t, "").deploy(false, "FAIL="+step)
		if _, after, _ := strings.Cut(calls, "\n"+step); strings.Count(after, "\n") != 1 {
			t.Errorf("with %s failing, the calls were:\n%s", step, calls)
		}
	}
}

func TestTheImageHoldsEachProgramThatTheTemplateStarts(t *testing.T) {
	programs := regexp.MustCompile(`EntryPoint: \[/opt/custody/(\w+)\]`).FindAllStringSubmatch(read(t, "../template.yaml"), -1)
	if len(programs) == 0 {
		t.Fatal("the template starts nothing from the image")
	}
	for _, program := range programs {
		inOrder(t, read(t, "Dockerfile"), "COPY … "+program[1]+" …/opt/custody/")
		inOrder(t, read(t, "deploy.mk"), "… ./functions/"+program[1]+"…")
	}
}

func TestTheDocsNameEachParameterOutputAndAlarm(t *testing.T) {
	template := read(t, "../template.yaml")
	parameters, _, _ := strings.Cut(template, "\nRules:")
	_, outputs, _ := strings.Cut(template, "\nOutputs:")
	for _, page := range []struct{ name, source, pattern string }{
		{"aws/deploy.md", parameters + outputs, `(?m)^  (\w+):$`},
		{"aws/runbook.md", template, `AlarmName: .*\}-(.*)`},
	} {
		text := read(t, "../docs/"+page.name)
		names := regexp.MustCompile(page.pattern).FindAllStringSubmatch(page.source, -1)
		for _, name := range names {
			if !strings.Contains(text, "`"+name[1]+"`") {
				t.Errorf("%s does not mention %s", page.name, name[1])
			}
		}
		if len(names) == 0 {
			t.Errorf("nothing in the template matches %s", page.pattern)
		}
	}
}

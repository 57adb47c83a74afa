//go:build unix

// Package infra tests `make deploy` against stand-ins for go, aws, sam and docker,
// which record their arguments. The script's PATH holds nothing that reaches AWS.
package infra

import (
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
"aws sts "*) echo 111111111111 ;;
"aws cloudformation "*) [ -n "$STATE" ] && echo "$STATE" || { echo "Stack with id custody-acme does not exist" >&2; exit 254; } ;;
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
	for _, name := range []string{"Makefile", "template.yaml", "infra/deploy", "infra/deploy.mk", "infra/functions.mk"} {
		c.write(name, read(t, filepath.Join("..", name)))
	}
	if settings != "" {
		c.write("infra/matters/acme.conf", settings)
	}
	for _, name := range []string{"go", "aws", "sam", "docker"} {
		c.write("path/"+name, standIn)
	}
	for _, name := range []string{"make", "sed", "awk", "tr", "date", "dirname", "id"} {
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
	c.write("calls", "")
	cmd := exec.Command(filepath.Join(c.dir, "path", "make"), append([]string{"deploy", "MATTER=acme", "VERSION=v9", "AWS_REGION=eu-west-2"}, variables...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + filepath.Join(c.dir, "path")}
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		c.t.Fatalf("make deploy gave %v:\n%s", err, out)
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
	output, calls := newCheckout(t, "").deploy(true)
	const parameters = "--parameter-overrides MatterName=acme ImageUri=" + repository + "@sha256:abc Architecture=arm64"
	inOrder(t, calls,
		"go build …version=v9… ./functions/longtask ./functions/ocr ./functions/redact GOARCH=arm64",
		"docker buildx build …--provenance=false --platform linux/arm64 …--tag custody-acme dist/image",
		"aws ecr create-repository --repository-name custody-acme …",
		"docker login … 111111111111.dkr.ecr.eu-west-2.amazonaws.com",
		"docker push "+repository+":…",
		"sam build …"+parameters,
		"go build …version=v9… -o out/bootstrap ./functions/ingest GOARCH=arm64",
		"sam deploy …--stack-name custody-acme --region eu-west-2 …"+parameters+" DeletionProtection=false",
		"sam deploy …"+parameters+" DeletionProtection=true")
	if !strings.Contains(output, "--matter aws://acme") || strings.Contains(output+calls, "hunter2") {
		t.Errorf("it said:\n%s", output)
	}
}

func TestAnUpdateFollowsTheSettings(t *testing.T) {
	c := newCheckout(t, "# Saved on Windows\r\n\r\nRegion=us-west-1\r\nAccount=111111111111\r\nArchitecture=x86_64\r\nLanguages=deu,chi_sim\r\nAlarmEmail=\r\nLockDays=30")
	// The stack's own reservations are no longer free, and the architecture is the settings' to choose.
	_, calls := c.deploy(true, "STATE=UPDATE_COMPLETE", "FREE=100", "ARCH=arm64")
	inOrder(t, calls,
		"go build … GOARCH=amd64",
		"docker buildx build …--platform linux/amd64 --build-arg LANGUAGES=deu,chi_sim …",
		"go build … ./functions/ingest GOARCH=amd64",
		`sam deploy …--region us-west-1 … Architecture=x86_64 AlarmEmail="" LockDays="30" DeletionProtection=true`)
	if strings.Contains(calls, "create-repository") || strings.Contains(calls, "DeletionProtection=false") {
		t.Errorf("it took the stack for a new one:\n%s", calls)
	}
}

func TestSettingsThatAreSound(t *testing.T) {
	example := strings.Replace(read(t, "matters/example.conf"), "123456789012", "111111111111", 1)
	for settings, free := range map[string]string{example: "316", "ReserveConcurrency=false\n": "10"} {
		newCheckout(t, settings).deploy(true, "FREE="+free)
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
		{"", "MATTER=", "name the matter"},
		{"", "MATTER=Acme", "cannot name a matter"},
		{"", "MATTER=smith v. o'brien", `"smith v. o'brien" cannot name a matter`},
		{"", "MATTER=a--b", "cannot name a matter"},
		{"", "MATTER=" + strings.Repeat("a", 33), "cannot name a matter"},
		{"", "AWS_REGION=", "no region is set"},
		{"", "CUSTODY_BUCKET=local", "the emulator's settings"},
		{"", "FAIL=docker info", "engine does not answer"},
		{"", "FAIL=docker buildx", "no buildx"},
		{"", "FAIL=aws sts", "no usable AWS credentials"},
		{"", "FAIL=aws cloudformation", "cannot look up the stack custody-acme: the stand-in refuses"},
		{"", "STATE=ROLLBACK_COMPLETE", "delete-stack"},
		{"", "STATE=UPDATE_IN_PROGRESS", "is busy"},
		{"", "FREE=165", "reserves 66 of Lambda's concurrency"},
		{"IngestConcurrency=900\n", "A=", "reserves 916"},
		{"OcrConcurrency=many\n", "A=", "OcrConcurrency is a number"},
		{"Account=222222222222\n", "A=", "signed in to account 111111111111"},
		{"\nLockDay=30\n", "A=", "acme.conf:2: there is no setting LockDay"},
		{"DataKey=x\n", "A=", "there is no setting DataKey"},
		{"LockDays = 30\n", "A=", "write Name=value"},
		{"LockDays\n", "A=", "write Name=value"},
		{"LockDays=30\nLockDays=3\n", "A=", "set twice"},
		{"MatterName=other\n", "A=", "sets MatterName itself"},
		{"Architecture=amd64\n", "A=", "arm64 or x86_64"},
	} {
		output, calls := newCheckout(t, test.settings).deploy(false, test.variable)
		if !strings.Contains(output, test.want) || strings.Contains(calls, "go build") {
			t.Errorf("%q with %s said\n%s\nafter\n%s\nwant %q", test.settings, test.variable, output, calls, test.want)
		}
	}
}

func TestAStepThatFailsIsTheLast(t *testing.T) {
	for _, step := range []string{
		"go build", "docker buildx build", "aws ecr describe-repositories", "aws ecr create-repository", "aws ecr get-login-password",
		"docker login", "docker push", "aws ecr describe-images", "sam build", "sam deploy",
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
		{"deploy.md", parameters + outputs, `(?m)^  (\w+):$`},
		{"runbook.md", template, `AlarmName: .*\}-(.*)`},
	} {
		text, names := read(t, "../docs/"+page.name), regexp.MustCompile(page.pattern).FindAllStringSubmatch(page.source, -1)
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

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/testkit/testprog"
)

// awsStandIn answers for the services that the emulator lacks, from its environment.
const awsStandIn = `#!/bin/sh
case "$1 $2" in
"cloudformation describe-stacks") echo "${LOCK_DAYS:-1}" ;;
"cloudwatch describe-alarm-history") echo "${ALARM:-Successfully executed action}" ;;
"athena start-query-execution") echo query-1 ;;
"athena get-query-execution") printf 'SUCCEEDED\tNone\n' ;;
"athena get-query-results") echo "$ATHENA_COUNT" ;;
*) exit 1 ;;
esac
`

// smoke runs tools/smoke on the matter, with stand-ins for aws and make, and requires an exit status.
func (d deployment) smoke(status int, env []string, flags ...string) string {
	d.t.Helper()
	program := filepath.Join(account.Programs, "smoke")
	standIns := d.t.TempDir()
	must(d.t, os.WriteFile(filepath.Join(standIns, "aws"), []byte(awsStandIn), 0o700))
	must(d.t, os.WriteFile(filepath.Join(standIns, "make"), []byte("#!/bin/sh\n[ \"$1\" = deploy ]\n"), 0o700))
	env = append(env, "PATH="+standIns+string(os.PathListSeparator)+os.Getenv("PATH"))
	args := append([]string{"-c", `exec "$0" "$@" 2>&1`, program, "-custody", filepath.Join(account.Programs, "custody")}, flags...)
	said := execute(d.t, append(d.Env(emulator.Operator), env...), status, "/bin/sh", append(args, d.Matter())...)
	d.t.Logf("smoke said:\n%s", said)
	return string(said)
}

func requireLines(t *testing.T, said string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(said) {
			t.Errorf("nothing matches %s", pattern)
		}
	}
}

func TestSmokePassesOnASoundStack(t *testing.T) {
	t.Parallel()
	testprog.Path(t, "tesseract")
	testprog.Path(t, "soffice")
	d := deploy(t, map[string]string{"LongSize": "1MiB"})
	var fetchedCode sync.Map
	d.SetFaults(emulator.Faults{Only: func(call emulator.Call) bool {
		if call.Operation == "GetObject" && strings.Contains(call.Resource, "/code/") {
			fetchedCode.Store(call.Principal, true)
		}
		return false
	}})
	// The steps before the export make 2, 1, 21, 1, 1, 1, 1 and 11 items.
	said := d.smoke(0, []string{"ATHENA_COUNT=39"}, "-all", "-items", "10")
	requireLines(t, said, `^12 passed, 0 failed, 0 skipped\.$`, `10 mails took`, `Seconds an item: \d+\.\d*[1-9]\d* in its stages`)
	d.custody(emulator.Auditor, 0, "status")
	for _, role := range []string{"OcrRole", "RedactRole"} {
		if _, fetched := fetchedCode.Load(role); !fetched {
			t.Errorf("%s compiled PDFium for itself", role)
		}
	}
}

func TestSmokeNamesEachStepThatFails(t *testing.T) {
	t.Parallel()
	d := deploy(t, map[string]string{"Attempts": "5"})
	d.SetFaults(emulator.Faults{Fail: 1, Only: func(call emulator.Call) bool {
		return call.Operation == "GetObject" && strings.HasSuffix(call.Resource, "agreement.pdf")
	}})
	said := d.smoke(3, nil, "-only", "parse,ocr,athena")
	requireLines(t, said,
		`^FAIL  parse .*\n +marsh/agreement.pdf has the status dead_letter\. .*an injected failure.*\n`+
			` +Look at: the log group /custody/\w+/ingest$`,
		`^skip  ocr .*\n +It builds on the step parse`,
		`^skip  athena .*\n.*the emulator has no such service`,
		`^0 passed, 1 failed, 2 skipped\.$`)

	// A matter that holds only an earlier run's files is taken again.
	said = d.smoke(3, []string{"ALARM=Failed to execute action", "ATHENA_COUNT=0"}, "-all", "-only", "alarm,athena")
	requireLines(t, said, `^FAIL  alarm .*\n +Failed to execute action`, `^FAIL  athena .*\n.*counts 0 items, and the ledger has 2$`)
}

func TestSmokeRefusesAMatterThatIsNoThrowaway(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	requireLines(t, d.smoke(1, []string{"LOCK_DAYS=2555"}, "-all"), `locks its evidence for 2555 days`)
	d.custody(emulator.Uploader, 0, "upload", notes("alice", 1).write(t), "--collection", "smoke-damage", "--ocr", "off")
	requireLines(t, d.smoke(1, nil), `holds ".*smoke-damage/.*", which this check did not make`)
	if puts := d.Usage().Calls[emulator.Operator]["s3:PutObject"]; puts != 0 {
		t.Errorf("it stored %d objects first", puts)
	}
}

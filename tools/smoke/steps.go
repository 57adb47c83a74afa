package main

import (
	"context"
	"time"
)

// A step is one thing that a first deployment has to show.
type step struct {
	name, shows string
	// run is given the name of a collection of its own. Its note is shown under the verdict.
	run func(ctx context.Context, collection string) (note string, err error)
	// lookAt says where the cause of a failure is likely to be found.
	lookAt string
	// after names a step without which this one could only wait and fail.
	after     string
	needsAWS  bool
	extraTime time.Duration
}

func (s *smoke) steps() []step {
	log := func(program string) string { return "the log group /custody/" + s.name + "/" + program }
	stack := "custody-" + s.name
	return []step{
		{name: "parse", shows: "a mail and a PDF are read in Lambda", run: s.parse, lookAt: log("ingest")},
		{
			name: "resume", shows: "an interrupted upload of 20 MB carries on", run: s.resumeUpload, after: "parse",
			lookAt: "S3's answer above, and the evidence bucket's policy",
		},
		{
			name: "task", shows: "a large ZIP is opened by a Fargate task", run: s.longTask, after: "parse",
			lookAt: log("sweeper") + ", " + log("longtask") + ", and the stopped tasks of the ECS cluster " + stack,
		},
		{name: "ocr", shows: "a scan is recognised", run: s.recognise, after: "parse", lookAt: log("ocr")},
		{name: "redact", shows: "a Word document is redacted", run: s.redact, after: "parse", lookAt: log("redact")},
		{
			name: "freeze", shows: "a frozen lane stops, and resumes", run: s.freeze, after: "parse",
			lookAt: "the trigger of the function " + stack + "-ingest, and " + log("sweeper"),
		},
		{name: "mismatch", shows: "a file that differs from its hash list is quarantined", run: s.mismatch, after: "parse",
			lookAt: log("ingest")},
		{
			name: "alarm", shows: "the mismatch alarm reaches its topic", run: s.alarm, after: "mismatch", needsAWS: true,
			lookAt: "the history of the CloudWatch alarm " + stack + "-mismatch",
		},
		{
			name: "speed", shows: "a mailbox is timed", run: s.speed, after: "parse",
			lookAt: "the stage times among the CloudWatch metrics of " + stack,
			// A new account's two workers need about this long.
			extraTime: time.Duration(s.loadItems) * 200 * time.Millisecond,
		},
		{name: "export", shows: "an export verifies, with the stored bytes", run: s.export, after: "parse", lookAt: log("sealer")},
		{
			name: "athena", shows: "Athena counts the exported items", run: s.athena, after: "export", needsAWS: true,
			lookAt: "the recent queries of the Athena workgroup " + stack,
		},
		{
			name: "redeploy", shows: "a second deployment leaves the matter working", run: s.redeploy, after: "parse", needsAWS: true,
			lookAt: "the events of the CloudFormation stack " + stack, extraTime: 40 * time.Minute,
		},
	}
}

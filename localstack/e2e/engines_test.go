//go:build athena

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"custody/localstack/backend"
	"custody/localstack/cfn"
	"custody/localstack/emulator"
)

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// startDuckDB reads an export in a folder, through the views that the docs give.
func startDuckDB(t *testing.T, engines string, d deployment) engine {
	dir := t.TempDir()
	d.custody(emulator.Operator, 0, "export", "--out", filepath.Join(dir, "manifest"))
	duckdb := func(t *testing.T, sql string) []byte {
		cmd := exec.CommandContext(t.Context(), filepath.Join(engines, "bin", "duckdb"), "-init", os.DevNull, "-batch", "-bail", "-json")
		var stderr bytes.Buffer
		// A zone that is not a whole hour from UTC shows any query that depends on it.
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "TZ=Asia/Kolkata")
		cmd.Stdin = strings.NewReader(sql)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %s\n%s", err, &stderr, sql)
		}
		return out
	}
	views := examples(t, "aws/athena.md")[0]
	return func(t *testing.T, sql, argument string) (rows []row) {
		if strings.Contains(sql, "?") {
			sql = "PREPARE named AS " + sql + "; EXECUTE named(" + literal(argument) + ")"
		}
		// No rows are written as nothing, or as an empty list with a stray brace.
		if out := bytes.TrimSpace(duckdb(t, views+sql+";\n")); len(out) > len("[{]") {
			must(t, json.Unmarshal(out, &rows))
		}
		return rows
	}
}

// glue answers Trino as the Data Catalog would, with the template's tables word for word.
func glue(stack *cfn.Stack) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var asked struct{ Name, DatabaseName string }
		err := json.NewDecoder(request.Body).Decode(&asked)
		w.Header().Set("Content-Type", "application/x-amz-json-1.1")
		if strings.HasSuffix(request.Header.Get("X-Amz-Target"), ".GetTable") {
			for _, table := range stack.OfType("AWS::Glue::Table") {
				var input map[string]any
				if err == nil && table.Properties.Get("TableInput").Decode(&input) == nil &&
					input["Name"] == asked.Name && table.Properties.Get("DatabaseName").String() == asked.DatabaseName {
					_ = json.NewEncoder(w).Encode(map[string]any{"Table": input})
					return
				}
			}
		}
		http.Error(w, `{"__type": "EntityNotFoundException"}`, http.StatusBadRequest)
	}
}

// trinoURL can be fixed because the test has a network to itself.
const trinoURL = "http://127.0.0.1:8080"

// startTrino reads the exports bucket as the auditor, from the tables' own locations.
func startTrino(t *testing.T, engines string, d deployment) engine {
	interfaces, err := net.Interfaces()
	must(t, err)
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("Trino would be reachable through %s; run this test with make test-athena", i.Name)
		}
	}
	catalog := httptest.NewServer(glue(d.Stack))
	t.Cleanup(catalog.Close)
	host, err := os.Hostname()
	must(t, err)
	dir := files{
		"hosts": "127.0.0.1 localhost " + host + "\n",
		"etc/config.properties": "node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n" +
			"discovery.uri=" + trinoURL + "\nhttp-server.log.enabled=false\nweb-ui.enabled=false\n",
		"etc/catalog/hive.properties": fmt.Sprintf(`connector.name=hive
hive.metastore=glue
hive.metastore.glue.endpoint-url=%[1]s
hive.metastore.glue.region=%[2]s
hive.metastore.glue.aws-access-key=%[4]s
hive.metastore.glue.aws-secret-key=%[5]s
hive.s3.endpoint=%[3]s
hive.s3.region=%[2]s
hive.s3.path-style-access=true
hive.s3.aws-access-key=%[4]s
hive.s3.aws-secret-key=%[5]s
hive.s3.max-client-retries=0
hive.table-statistics-enabled=false
hive.parquet.time-zone=UTC
`, catalog.URL, cfn.Region, d.URL, emulator.Auditor, backend.Secret),
	}.write(t)
	home := filepath.Join(engines, "opt", "trino-server")
	must(t, os.Mkdir(filepath.Join(dir, "plugin"), 0o700))
	must(t, os.Symlink(filepath.Join(home, "plugin", "hive"), filepath.Join(dir, "plugin", "hive")))

	log, err := os.Create(filepath.Join(dir, "server.log"))
	must(t, err)
	defer log.Close()
	server := exec.CommandContext(t.Context(), filepath.Join(engines, "bin", "java"),
		"-Xmx1G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true", "-Djdk.net.hosts.file=hosts",
		"-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Dconfig=etc/config.properties",
		"-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	server.Dir = dir
	server.Env = []string{"AWS_EC2_METADATA_DISABLED=true"}
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		<-ended
		text, _ := os.ReadFile(log.Name())
		if t.Failed() {
			t.Logf("Trino's log ends:\n%s", text[max(0, len(text)-6000):])
		}
	})

	database := d.Stack.OfType("AWS::Athena::NamedQuery")[0].Properties.Get("Database").String()
	await(t, "Trino has a node for its queries", func() bool {
		select {
		case <-ended:
			t.Fatal("Trino has stopped")
		case <-time.After(2 * time.Second):
		}
		nodes, err := askTrino(database, "SELECT node_id FROM system.runtime.nodes WHERE state = 'active'")
		if err != nil || len(nodes) == 0 {
			return false
		}
		// A node is active some seconds before it serves the catalog. Any other error is for the checks to report.
		_, err = askTrino(database, "SELECT item_id FROM items LIMIT 1")
		return err == nil || !strings.Contains(err.Error(), "NO_NODES_AVAILABLE")
	})
	return func(t *testing.T, sql, argument string) []row {
		if strings.Contains(sql, "?") {
			sql = "EXECUTE IMMEDIATE " + literal(sql) + " USING " + literal(argument)
		}
		rows, err := askTrino(database, sql)
		must(t, err)
		return rows
	}
}

// askTrino follows Trino's client protocol to the end of a query's results.
func askTrino(database, sql string) (rows []row, err error) {
	for method, url := http.MethodPost, trinoURL+"/v1/statement"; url != ""; method, sql = http.MethodGet, "" {
		request, err := http.NewRequest(method, url, strings.NewReader(sql))
		if err != nil {
			return nil, err
		}
		request.Header = http.Header{"X-Trino-User": {"test"}, "X-Trino-Catalog": {"hive"}, "X-Trino-Schema": {database}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		var page struct {
			NextURI string
			Columns []struct{ Name string }
			Data    [][]any
			Error   json.RawMessage
		}
		err = json.NewDecoder(response.Body).Decode(&page)
		response.Body.Close()
		if err != nil {
			return nil, fmt.Errorf("Trino answered %s: %w", response.Status, err)
		} else if page.Error != nil {
			return nil, fmt.Errorf("Trino answered %.3000s", page.Error)
		}
		for _, values := range page.Data {
			r := row{}
			for i, column := range page.Columns {
				r[column.Name] = values[i]
			}
			rows = append(rows, r)
		}
		url = page.NextURI
	}
	return rows, nil
}

package redaction_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"custody/shared/testkit/testprog"
)

// A browser is one tab of headless Chromium, driven through the DevTools
// protocol on a pair of pipes, so that it opens no port.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
}

// patience only turns a hang into a failure.
const patience = 8 * time.Minute

func newBrowser(t *testing.T, url string) *browser {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot pass Chromium its pipes on Windows")
	}
	cmd := exec.Command(testprog.Path(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
		"--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-pipe", "--window-size=1280,800", "--user-data-dir="+t.TempDir())
	commands, to, err := os.Pipe()
	must(t, err)
	from, replies, err := os.Pipe()
	must(t, err)
	must(t, from.SetReadDeadline(time.Now().Add(patience)))
	cmd.ExtraFiles = []*os.File{commands, replies}
	must(t, cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		// Chromium ends in good order when its pipe closes.
		to.Close()
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		from.Close()
	})
	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	b.openTab(url)
	return b
}

// openTab opens another tab, to which later calls go.
func (b *browser) openTab(url string) {
	var tab struct{ TargetID, SessionID string }
	b.session = ""
	b.call("Target.createTarget", object{"url": "about:blank", "newWindow": true}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	b.call("Page.navigate", object{"url": url}, nil)
}

type object = map[string]any

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	message := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	data, err := json.Marshal(message)
	must(b.t, err)
	_, err = b.to.Write(append(data, 0))
	must(b.t, err)
	for {
		data, err := b.from.ReadBytes(0)
		must(b.t, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		must(b.t, json.Unmarshal(data[:len(data)-1], &reply))
		if reply.ID != b.calls {
			continue
		}
		if reply.Error != nil {
			b.t.Fatalf("%s: %s", method, reply.Error)
		}
		if result != nil {
			must(b.t, json.Unmarshal(reply.Result, result))
		}
		return
	}
}

func (b *browser) evaluate(expression string) any {
	b.t.Helper()
	var reply struct{ Result struct{ Value any } }
	b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}, &reply)
	return reply.Result.Value
}

// until waits for an expression to be true.
func (b *browser) until(expression string) {
	b.t.Helper()
	for end := time.Now().Add(patience / 6); b.evaluate(expression) != true; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			b.t.Fatalf("it is not so that %s:\n%v", expression, b.evaluate("document.body.innerText"))
		}
	}
}

// see waits until the page shows a text.
func (b *browser) see(text string) {
	b.t.Helper()
	b.until("document.body.innerText.includes(" + quote(text) + ")")
}

func (b *browser) saved() {
	b.t.Helper()
	b.until("document.getElementById('saved').textContent == 'Saved'")
}

func (b *browser) count(selector string, want int) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelectorAll(%s).length == %d", quote(selector), want))
}

func (b *browser) doubleClick(selector string) {
	target := "document.querySelector(" + quote(selector) + ")"
	b.evaluate(target + ".scrollIntoView({block: 'center'})")
	box := b.evaluate(target + ".getBoundingClientRect().toJSON()").(object)
	for click := 1; click <= 2; click++ {
		for _, event := range []string{"mousePressed", "mouseReleased"} {
			b.call("Input.dispatchMouseEvent",
				object{"type": event, "button": "left", "clickCount": click, "x": box["x"].(float64) + 8, "y": box["y"].(float64) + 8}, nil)
		}
	}
}

func (b *browser) press(key string) {
	b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": key}, nil)
	b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key}, nil)
}

// drag moves the mouse between two points, given as shares of an element's width and height.
func (b *browser) drag(id string, fromX, fromY, toX, toY float64) {
	box := b.evaluate("document.getElementById('" + id + "').getBoundingClientRect().toJSON()").(object)
	mouse := func(event string, x, y float64) {
		b.call("Input.dispatchMouseEvent", object{"type": event, "button": "left", "clickCount": 1,
			"x": box["x"].(float64) + x*box["width"].(float64), "y": box["y"].(float64) + y*box["height"].(float64)}, nil)
	}
	mouse("mousePressed", fromX, fromY)
	mouse("mouseMoved", toX, toY)
	mouse("mouseReleased", toX, toY)
}

// screenshot is kept by go test -artifacts.
func (b *browser) screenshot(name string) {
	var reply struct{ Data []byte }
	b.call("Page.captureScreenshot", object{}, &reply)
	must(b.t, os.WriteFile(b.t.ArtifactDir()+"/"+name+".png", reply.Data, 0o600))
}

package tesseract

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/draw"

	"custody/shared/evidence"
	"custody/shared/extract/image/raster/scantest"
	"custody/shared/testkit/testprog"
)

func find(t *testing.T) *Engine {
	t.Helper()
	testprog.Path(t, program)
	engine, err := Find(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func TestTurnedPages(t *testing.T) {
	engine := find(t)
	for name, text := range map[string]string{
		"sparse": "Exhibit seventeen",
		"dense": "The parties agree that the goods shall be delivered\nto the warehouse before the first day of March and\n" +
			"that payment falls due within thirty days after that.\nNeither party may assign this contract without the\n" +
			"written consent of the other party given in advance.",
	} {
		for turned := 0; turned < 360; turned += 90 {
			t.Run(fmt.Sprint(name, turned), func(t *testing.T) {
				scan := scantest.Turn(scantest.Draw(text), turned)
				result, err := engine.Read(t.Context(), scan, Options{DPI: scantest.DPI})
				if err != nil {
					t.Fatal(err)
				}
				if got := strings.Join(strings.Fields(result.Text()), " "); got != strings.ReplaceAll(text, "\n", " ") || result.Confidence() < 85 {
					t.Errorf("read %q with confidence %d", got, result.Confidence())
				}
				if want := (360 - turned) % 360; result.Turn != want {
					t.Errorf("the turn is %d, want %d", result.Turn, want)
				}
				for word := range result.Words() {
					for y := word.Box.Min.Y - 2; y < word.Box.Max.Y+2; y++ {
						for x := word.Box.Min.X - 2; x < word.Box.Max.X+2; x++ {
							scan.Pix[scan.PixOffset(x, y)] = 0xff
						}
					}
				}
				for i, shade := range scan.Pix {
					if shade < 128 {
						t.Fatalf("no box covers the ink at %d,%d", i%scan.Stride, i/scan.Stride)
					}
				}
			})
		}
	}
}

func TestTinyPrintIsEnlarged(t *testing.T) {
	const text, factor = "The parties agree that the goods\nshall be delivered to the warehouse", 5
	full := scantest.Draw(text)
	tiny := image.NewGray(image.Rectangle{Max: full.Rect.Size().Div(factor)}.Add(image.Pt(1000, 1000)))
	draw.CatmullRom.Scale(tiny, tiny.Rect, full, full.Rect, draw.Src, nil)
	engine := find(t)
	plain, err := engine.Read(t.Context(), tiny, Options{Fixed: true})
	if err != nil {
		t.Fatal(err)
	}
	result, err := engine.Read(t.Context(), tiny, Options{})
	if err != nil || result.Confidence() <= plain.Confidence() || !strings.Contains(result.Text(), "warehouse") {
		t.Fatalf("got %+v, %v; unenlarged, %+v", result, err, plain)
	}
	for word := range result.Words() {
		if !word.Box.In(tiny.Rect) {
			t.Errorf("%+v lies outside %v", word, tiny.Rect)
		}
	}
}

func TestWhatToInstall(t *testing.T) {
	wantMissing := func(t *testing.T, hint string, languages ...string) {
		_, err := Find(t.Context(), languages)
		if missing, ok := errors.AsType[*Missing](err); !ok || !strings.Contains(missing.Detail, hint) {
			t.Errorf("got %v, want a Missing that names %s", err, hint)
		}
	}
	t.Run("the program", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		wantMissing(t, "tesseract-ocr")
	})
	t.Run("one language of two", func(t *testing.T) {
		testprog.Path(t, program)
		wantMissing(t, "tesseract-ocr-no-such", "eng", "no_such")
	})
}

// script returns an Engine whose program is a shell script.
func script(t *testing.T, body string) *Engine {
	path := filepath.Join(t.TempDir(), program)
	if err := os.WriteFile(path, []byte("#!"+testprog.Path(t, "sh")+"\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return &Engine{path: path}
}

func TestWhoseFailure(t *testing.T) {
	for name, c := range map[string]struct {
		body  string
		limit time.Duration
		want  evidence.Exception
	}{
		"too slow":            {"sleep 600", 20 * time.Millisecond, evidence.Timeout},
		"fails":               {"exit 1", 0, evidence.Crashed},
		"killed from outside": {"kill -9 $$", 0, ""},
		"says nothing":        {"exit 0", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := script(t, c.body).Read(t.Context(), scantest.Draw("word"), Options{Time: c.limit})
			var got evidence.Exception
			if fault := evidence.FaultOf(err); fault != nil {
				got = fault.Code
			}
			if err == nil || got != c.want {
				t.Errorf("got %v with the code %q, want %q", err, got, c.want)
			}
		})
	}
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := script(t, "sleep 600").Read(ctx, scantest.Draw("word"), Options{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheProgramGetsNoCredentials(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
	env, err := script(t, "env").run(t.Context(), time.Minute, nil)
	if err != nil || strings.Contains(string(env), "AWS_") || !strings.Contains(string(env), "OMP_THREAD_LIMIT=1") {
		t.Errorf("got %v and\n%s", err, env)
	}
}

func TestTheProgramGetsATemporaryFolder(t *testing.T) {
	engine := script(t, `echo "$TMP $TEMP"`)
	for name, c := range map[string]struct{ scratch, want string }{
		"the matter's": {scratch: "/matter/tmp", want: "/matter/tmp"},
		"the user's":   {want: os.TempDir()},
	} {
		t.Run(name, func(t *testing.T) {
			engine.Scratch = c.scratch
			got, err := engine.run(t.Context(), time.Minute, nil)
			if string(got) != c.want+" "+c.want+"\n" {
				t.Errorf("got %q and %v", got, err)
			}
		})
	}
}

func TestABrokenInstallationIsNotThePagesFault(t *testing.T) {
	if err := find(t).tryOut(t.Context()); err != nil {
		t.Errorf("a sound installation: %v", err)
	}
	err := script(t, "exit 1").tryOut(t.Context())
	if _, missing := errors.AsType[*Missing](err); !missing {
		t.Errorf("a broken one: got %v", err)
	}
}

const sampleTSV = "level\tpage_num\n" +
	"3\t1\t1\t1\t0\t0\t0\t0\t9\t9\t-1\t\n" +
	"4\t1\t1\t1\t1\t0\t0\t0\t9\t9\t-1\t\n" +
	"5\t1\t1\t1\t1\t1\t1\t2\t3\t4\t96.5\t\"one\n" +
	"3\t1\t2\t1\t0\t0\t0\t0\t9\t9\t-1\t\n" +
	"4\t1\t2\t1\t1\t0\t0\t0\t9\t9\t-1\t\n" +
	"5\t1\t2\t1\t1\t1\t0\t0\t9\t9\t95\t \n" +
	"4\t1\t2\t1\t2\t0\t0\t0\t9\t9\t-1\t\n" +
	"5\t1\t2\t1\t2\t1\t0\t0\t9\t9\t50\ttwo\r\n"

func TestParseTSV(t *testing.T) {
	lines, err := parseTSV(sampleTSV)
	result := Result{Lines: lines}
	if err != nil || result.Text() != "\"one\n\ntwo\n" || result.Confidence() != 73 || lines[0].Words[0].Box != image.Rect(1, 2, 4, 6) {
		t.Errorf("got %+v, %v", lines, err)
	}
}

func FuzzParseTSV(f *testing.F) {
	f.Add(sampleTSV)
	f.Fuzz(func(t *testing.T, table string) {
		lines, _ := parseTSV(table)
		if text := (&Result{Lines: lines}).Text(); strings.ContainsAny(text, "\f\x00") {
			t.Errorf("the text is %q", text)
		}
	})
}

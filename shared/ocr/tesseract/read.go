package tesseract

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
)

// Options say how a picture is read.
type Options struct {
	// DPI is the picture's resolution, or 0 to have it estimated.
	DPI int
	// Time bounds each run of the program, of which a doubtful page takes several.
	// Zero is two minutes.
	Time time.Duration
	// Turn is how far the picture is turned clockwise for the first reading:
	// 0, 90, 180 or 270 degrees.
	Turn int
	// Fixed forbids trying a larger size and other turns when that reading is poor.
	Fixed bool
}

// Tesseract's page segmentation modes.
const (
	modeOrientation = "0"
	modePage        = "3"
)

// Read recognises a picture. An error that is an *evidence.Fault belongs to the
// picture (Timeout or Crashed); any other is the machine's.
func (e *Engine) Read(ctx context.Context, picture image.Image, options Options) (*Result, error) {
	r := reading{Engine: e, Options: options, picture: grey(picture), scale: 1, origin: picture.Bounds().Min}
	r.Time = cmp.Or(r.Time, 2*time.Minute)
	if blank(r.picture) {
		return &Result{Turn: r.Turn}, nil
	}
	best, err := r.at(ctx, r.Turn)
	if err != nil || r.Fixed || best.good() {
		return best, err
	}
	if r.enlarge(best) {
		larger, err := r.at(ctx, r.Turn)
		if err != nil || larger.good() {
			return larger, err
		} else if larger.worth() > best.worth() {
			best = larger
		}
	}
	turns, err := r.otherTurns(ctx, best)
	if err != nil {
		return nil, err
	}
	for _, turn := range turns {
		other, err := r.at(ctx, turn)
		if err != nil {
			return nil, err
		}
		if other.worth() > best.worth() {
			best = other
			if best.good() {
				break
			}
		}
	}
	return best, nil
}

// A reading is the work on one picture.
type reading struct {
	*Engine
	Options
	// picture is scale times the size of the one given, whose top left is origin.
	picture *image.Gray
	scale   int
	origin  image.Point
}

// enlarge makes the picture larger if the words of a poor reading are only a
// few pixels high, as in a screenshot, and reports whether it did.
func (r *reading) enlarge(first *Result) bool {
	const small, comfortable, mostScale, mostPixels, mostSide = 16, 30, 3, 16_000_000, 32_000
	var heights []int
	for word := range first.Words() {
		if word.letters() >= 3 {
			heights = append(heights, min(word.Box.Dx(), word.Box.Dy()))
		}
	}
	slices.Sort(heights)
	if len(heights) < 3 || heights[len(heights)/2] >= small {
		return false
	}
	size := r.picture.Rect.Size()
	for scale := min(mostScale, comfortable/max(heights[len(heights)/2], 1)); scale > 1; scale-- {
		if size.X*size.Y*scale*scale <= mostPixels && max(size.X, size.Y)*scale <= mostSide {
			r.picture = enlarged(r.picture, scale)
			r.scale = scale
			r.DPI = r.DPI * scale
			return true
		}
	}
	return false
}

func (r *reading) show(ctx context.Context, turn int, args ...string) ([]byte, error) {
	args = append([]string{"stdin", "stdout"}, args...)
	if r.DPI > 0 {
		args = append(args, "--dpi", strconv.Itoa(r.DPI))
	}
	return r.run(ctx, r.Time, turnedPGM(r.picture, turn), args...)
}

func (r *reading) at(ctx context.Context, turn int) (*Result, error) {
	table, err := r.show(ctx, turn, "-l", r.languages, "--psm", modePage, "-c", "tessedit_create_tsv=1")
	if err != nil {
		return nil, err
	}
	lines, err := parseTSV(string(table))
	if err != nil {
		return nil, err
	}
	result := &Result{Lines: lines, Turn: turn}
	if result.sideways() {
		result.Turn = (turn + 270) % 360
	}
	for _, line := range lines {
		for i := range line.Words {
			box := turnBack(line.Words[i].Box, turn, r.picture.Rect.Size())
			box = image.Rectangle{box.Min.Div(r.scale), box.Max.Add(image.Pt(r.scale-1, r.scale-1)).Div(r.scale)}
			line.Words[i].Box = box.Add(r.origin)
		}
	}
	return result, nil
}

// otherTurns returns the turns worth trying after a poor reading. Asking for the
// orientation is far cheaper than reading a full page three more times, but it
// has no answer for a sparse one.
func (r *reading) otherTurns(ctx context.Context, first *Result) ([]int, error) {
	const densePage, convincing = 25, 4.0 // words, and Tesseract's own unit
	turns := []int{(r.Turn + 180) % 360, (r.Turn + 90) % 360, (r.Turn + 270) % 360}
	if first.Turn != r.Turn {
		turns[0], turns[1] = turns[1], turns[0]
	}
	if !r.orients || first.Count() < densePage {
		return turns, nil
	}
	report, err := r.show(ctx, 0, "-l", orientationData, "--psm", modeOrientation)
	if err != nil && evidence.FaultOf(err) == nil {
		return nil, err
	}
	var turn int
	var confidence float64
	_, answer, _ := strings.Cut(string(report), "Rotate:")
	if _, err := fmt.Sscanf(answer, "%d\nOrientation confidence: %f", &turn, &confidence); err == nil && confidence >= convincing {
		turns = slices.DeleteFunc(turns, func(other int) bool { return other != turn })
	}
	return turns, nil
}

package settings

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	// A zone that is accepted here must be known to every worker, whatever its system has.
	_ "time/tzdata"
)

// A Value reads and writes one setting as an operator types it.
type Value interface {
	String() string
	Set(text string) error
}

type count struct {
	at          *int64
	least, most int64
}

func (c count) String() string { return strconv.FormatInt(*c.at, 10) }

func (c count) Set(text string) error {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < c.least || n > c.most {
		return fmt.Errorf("give a whole number from %d to %d", c.least, c.most)
	}
	*c.at = n
	return nil
}

type size struct {
	at    *int64
	least int64
}

func (s size) String() string {
	n, unit := *s.at, 0
	for ; unit < 4 && n != 0 && n%1024 == 0; unit++ {
		n /= 1024
	}
	return strconv.FormatInt(n, 10) + [...]string{"B", "KiB", "MiB", "GiB", "TiB"}[unit]
}

func (s size) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "kmgtib ")
	unit := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}[strings.TrimSpace(text[len(digits):])]
	n, err := strconv.ParseFloat(digits, 64)
	n *= unit
	if err != nil || math.IsNaN(n) || n < float64(s.least) || n > 1<<60 {
		return fmt.Errorf("give a size such as 512MiB or 2GB, of at least %s", size{at: &s.least})
	}
	*s.at = int64(n)
	return nil
}

type duration struct {
	at          *time.Duration
	least, most time.Duration
}

func (d duration) String() string { return d.at.String() }

func (d duration) Set(text string) error {
	t, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || t < d.least || t > d.most {
		return fmt.Errorf("give a time such as 90s or 5m, from %s to %s", d.least, d.most)
	}
	*d.at = t
	return nil
}

type names struct{ at *[]string }

func (n names) String() string { return strings.Join(*n.at, ",") }

func (n names) Set(text string) error {
	*n.at = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '+' || r == ' ' })
	return nil
}

type toggle struct{ at *bool }

func (t toggle) String() string {
	if *t.at {
		return "on"
	}
	return "off"
}

func (t toggle) Set(text string) error {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "on", "true":
		*t.at = true
	case "off", "false":
		*t.at = false
	default:
		return errors.New("give on or off")
	}
	return nil
}

type zone struct{ at *string }

func (z zone) String() string { return *z.at }

func (z zone) Set(text string) error {
	text = strings.TrimSpace(text)
	// "Local" would mean another zone on each machine.
	if _, err := time.LoadLocation(text); err != nil || text == "Local" {
		return errors.New("give a zone such as America/New_York, Europe/London or UTC")
	}
	*z.at = text
	return nil
}

type dateOrder struct{ at *string }

func (o dateOrder) String() string { return *o.at }

func (o dateOrder) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if text != "" && text != "dmy" && text != "mdy" && text != "ymd" {
		return errors.New("give dmy, mdy or ymd")
	}
	*o.at = text
	return nil
}

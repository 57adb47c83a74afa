package settings_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"custody/shared/matter/settings"
)

func TestWhatIsShownCanBeTypedBack(t *testing.T) {
	want := settings.AWS()
	want.ReadersOff, want.OCR, want.MaxText = []string{"rar", "pdf"}, true, 1001
	shown := map[string]string{}
	for _, setting := range want.List() {
		shown[setting.Name] = setting.Value.String()
	}
	if got, err := (settings.Settings{}).With(shown); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	got, err := settings.Embedded().With(map[string]string{"long.size": "1.5 GB", "parser.memory": "512mib", "parser.time": " 90s"})
	if err != nil || got.LongSize != 1.5e9 || got.ParserMemory != 512<<20 || got.ParserTime != 90*time.Second {
		t.Errorf("got %+v (%v)", got, err)
	}
	for name, value := range map[string]string{
		"long.size": "2G", "parser.memory": "1", "parser.time": "90", "limit.depth": "0", "ocr.default": "yes", "colour": "red",
	} {
		if _, err := settings.Embedded().With(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}

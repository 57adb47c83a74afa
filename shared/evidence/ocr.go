package evidence

// An OCRChoice says whether an item that needs OCR is given it.
type OCRChoice string

// The choices.
const (
	// OCRBySetting leaves it to the matter's setting ocr.default.
	OCRBySetting OCRChoice = ""
	OCROn        OCRChoice = "on"
	OCROff       OCRChoice = "off"
)

// Wanted reports whether OCR is to be done, given the matter's setting.
func (c OCRChoice) Wanted(setting bool) bool { return c == OCROn || c == OCRBySetting && setting }

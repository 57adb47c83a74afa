package mailheader

import (
	"strings"
	"time"
)

// zoneOffset returns how far a named zone was ahead of UTC at a local time. The
// name is in capitals, and the longest run of its first words that is known counts.
func zoneOffset(words []string, local time.Time) (offset time.Duration, known bool) {
	for n := len(words); n > 0; n-- {
		name := strings.TrimSuffix(strings.Join(words[:n], " "), " TIME")
		// Moscow stayed on summer time for these years, under its usual name.
		if name == "MSK" && local.After(day(2011, time.March, 27)) && local.Before(day(2014, time.October, 26)) {
			name = "MSD"
		}
		if hours, ok := zoneHours(name); ok {
			return time.Duration(hours * float64(time.Hour)), true
		}
	}
	return 0, false
}

func day(year int, month time.Month, n int) time.Time {
	return time.Date(year, month, n, 0, 0, 0, 0, time.UTC)
}

// zoneHours knows the names of RFC 5322, and others that have one meaning in mail.
// It leaves out those with several, such as IST (India, Ireland, Israel) and AST
// (Atlantic, Arabia), and the military letters, whose signs RFC 822 had reversed.
func zoneHours(name string) (hours float64, known bool) {
	switch name {
	case "HST":
		return -10, true
	case "AKST", "HDT":
		return -9, true
	case "PST", "AKDT", "PACIFIC STANDARD":
		return -8, true
	case "MST", "PDT", "MOUNTAIN STANDARD", "PACIFIC DAYLIGHT":
		return -7, true
	case "CST", "MDT", "CENTRAL STANDARD", "MOUNTAIN DAYLIGHT":
		return -6, true
	case "EST", "CDT", "COT", "PET", "EASTERN STANDARD", "CENTRAL DAYLIGHT":
		return -5, true
	case "EDT", "CLT", "BOT", "EASTERN DAYLIGHT", "ATLANTIC STANDARD":
		return -4, true
	case "NST":
		return -3.5, true
	case "ADT", "ART", "BRT", "CLST", "UYT", "ATLANTIC DAYLIGHT":
		return -3, true
	case "NDT":
		return -2.5, true
	case "BRST":
		return -2, true
	case "UT", "UTC", "GMT", "Z", "WET", "GREENWICH MEAN", "COORDINATED UNIVERSAL":
		return 0, true
	case "CET", "MET", "MEZ", "BST", "WEST", "WEDT", "WAT", "WET DST", "GMT DAYLIGHT", "BRITISH SUMMER",
		"CENTRAL EUROPEAN", "CENTRAL EUROPEAN STANDARD", "CENTRAL EUROPE STANDARD", "W. EUROPE STANDARD", "ROMANCE STANDARD":
		return 1, true
	case "CEST", "CEDT", "MEST", "MESZ", "METDST", "MET DST", "CET DST", "EET", "SAST", "CAT",
		"CENTRAL EUROPEAN SUMMER", "CENTRAL EUROPEAN DAYLIGHT", "CENTRAL EUROPE DAYLIGHT", "W. EUROPE DAYLIGHT", "ROMANCE DAYLIGHT":
		return 2, true
	case "EEST", "EEDT", "EET DST", "MSK", "EAT", "IDT", "TRT":
		return 3, true
	case "IRST":
		return 3.5, true
	case "MSD", "GULF STANDARD":
		return 4, true
	case "IRDT":
		return 4.5, true
	case "PKT":
		return 5, true
	case "INDIA STANDARD":
		return 5.5, true
	case "NPT":
		return 5.75, true
	case "ICT", "WIB":
		return 7, true
	case "HKT", "SGT", "MYT", "PHT", "AWST", "WITA", "CHINA STANDARD", "HONG KONG STANDARD", "SINGAPORE STANDARD":
		return 8, true
	case "JST", "KST", "WIT", "JAPAN STANDARD", "TOKYO STANDARD", "KOREA STANDARD":
		return 9, true
	case "ACST":
		return 9.5, true
	case "AEST", "AUS EASTERN STANDARD", "AUSTRALIAN EASTERN STANDARD":
		return 10, true
	case "ACDT":
		return 10.5, true
	case "AEDT", "AUS EASTERN DAYLIGHT", "AUSTRALIAN EASTERN DAYLIGHT":
		return 11, true
	case "NZST":
		return 12, true
	case "NZDT":
		return 13, true
	}
	return 0, false
}

package numfmt

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// digits returns the digits of v >= 0 before the point, without leading zeros,
// and exactly places digits after it. Like Excel it takes 15 significant digits
// and rounds those half up, so that 1.005 gives 1.01.
func digits(buf []byte, v float64, places int) (whole, part []byte) {
	var scratch [32]byte
	significant, power := decimal(scratch[:0], v)
	buf = append(buf, '0') // room for a carry
	for i := min(power+1, 0); i <= power+places+1; i++ {
		if i >= 0 && i < len(significant) {
			buf = append(buf, significant[i])
		} else {
			buf = append(buf, '0')
		}
	}
	end := len(buf) - 1
	if buf[end] >= '5' {
		i := end - 1
		for ; buf[i] == '9'; i-- {
			buf[i] = '0'
		}
		buf[i]++
	}
	return bytes.TrimLeft(buf[:end-places], "0"), buf[end-places : end]
}

// decimal returns the 15 significant digits of v and the power of ten of the first.
func decimal(buf []byte, v float64) (significant []byte, power int) {
	buf = strconv.AppendFloat(buf, v, 'e', 14, 64)
	power, _ = strconv.Atoi(string(buf[17:]))
	buf[1] = buf[0]
	return buf[1:16], power
}

func (s *section) appendNumber(dst []byte, v float64) []byte {
	size := math.Abs(v) * math.Pow10(s.scale)
	power := 0
	if s.scientific && size != 0 && !math.IsInf(size, 0) {
		size, power = s.normalise(size)
	}
	if math.IsInf(size, 0) || math.IsNaN(size) {
		return dst
	}
	var buf [64]byte
	whole, part := digits(buf[:0], size, s.decimals)
	kept := len(bytes.TrimRight(part, "0"))
	if v < 0 && (len(whole)+kept > 0 || s.whole+s.decimals == 0) {
		dst = append(dst, '-')
	}
	left := s.whole
	at := 0
	stage := digit
	for _, t := range s.tokens {
		switch {
		case t.kind == general:
			dst = appendGeneral(dst, size)
		case t.kind == point:
			if s.whole == 0 && s.decimals > 0 {
				dst = append(dst, whole...)
			}
			dst = append(dst, '.')
			stage = point
		case t.kind == exponent:
			dst = appendPower(dst, power, t.text, s.powers)
			stage = exponent
		case t.kind != digit:
			dst = append(dst, t.text...)
		case stage == digit:
			dst = s.appendPlace(dst, whole, left, t.text == "0")
			left--
		case stage == point:
			if at < kept || t.text == "0" {
				dst = append(dst, part[at])
			}
			at++
		}
	}
	return dst
}

// appendPlace fills the placeholder that is place digits left of the point. The
// first placeholder also takes the digits that have none.
func (s *section) appendPlace(dst, whole []byte, place int, pad bool) []byte {
	from := place
	if place == s.whole {
		from = max(place, len(whole))
	}
	for p := from; p >= place; p-- {
		switch {
		case p <= len(whole):
			dst = append(dst, whole[len(whole)-p])
		case pad:
			dst = append(dst, '0')
		default:
			continue
		}
		if s.grouped && p > 1 && p%3 == 1 {
			dst = append(dst, ',')
		}
	}
	return dst
}

// normalise picks an exponent that is a multiple of the placeholders before the point.
func (s *section) normalise(size float64) (mantissa float64, power int) {
	step := max(s.whole, 1)
	var buf [64]byte
	_, power = decimal(buf[:0], size)
	power -= (power%step + step) % step
	mantissa = size / math.Pow10(power)
	if mantissa+float64(0.5*math.Pow10(-s.decimals)) >= math.Pow10(step) {
		return mantissa / math.Pow10(step), power + step
	}
	return mantissa, power
}

func appendPower(dst []byte, power int, mark string, width int) []byte {
	if power < 0 {
		return appendPadded(append(dst, "E-"...), int64(-power), width)
	}
	if mark == "E-" {
		mark = "E"
	}
	return appendPadded(append(dst, mark...), int64(power), width)
}

func appendPadded(dst []byte, n int64, width int) []byte {
	var buf [20]byte
	text := strconv.AppendInt(buf[:0], n, 10)
	for range width - len(text) {
		dst = append(dst, '0')
	}
	return append(dst, text...)
}

func (s *section) appendFraction(dst []byte, v float64) []byte {
	size := math.Abs(v)
	if size >= 1e12 {
		return dst
	}
	bar := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == slash })
	first := slices.IndexFunc(s.tokens, func(t token) bool { return t.kind == digit })
	mixed := slices.ContainsFunc(s.tokens[first:bar], func(t token) bool { return t.kind == literal })
	denominator, end := s.denominator(bar+1, size-math.Floor(size))
	numerator := int64(math.Round(size * float64(denominator)))

	if v < 0 {
		dst = append(dst, '-')
	}
	for _, t := range s.tokens[:first] {
		dst = append(dst, t.text...)
	}
	if mixed && (numerator >= denominator || numerator == 0) {
		dst = strconv.AppendInt(dst, numerator/denominator, 10)
		numerator %= denominator
		if numerator > 0 {
			dst = append(dst, ' ')
		}
	}
	if !mixed || numerator > 0 {
		dst = append(strconv.AppendInt(dst, numerator, 10), '/')
		dst = strconv.AppendInt(dst, denominator, 10)
	}
	for _, t := range s.tokens[end:] {
		dst = append(dst, t.text...)
	}
	return dst
}

// denominator returns the one that the tokens from start spell out, or else the
// one of their width that comes nearest to part, and the index after them.
func (s *section) denominator(start int, part float64) (denominator int64, end int) {
	limit := int64(1)
	for end = start; end < len(s.tokens) && end < start+4; end++ {
		t := s.tokens[end]
		if len(t.text) == 1 && t.text[0] >= '0' && t.text[0] <= '9' {
			denominator = denominator*10 + int64(t.text[0]-'0')
		} else if t.kind != digit {
			break
		}
		limit *= 10
	}
	if denominator > 0 {
		return denominator, end
	}
	best := math.Inf(1)
	for d := int64(1); d < limit && best > 0; d++ {
		if miss := math.Abs(part - math.Round(part*float64(d))/float64(d)); miss < best {
			best = miss
			denominator = d
		}
	}
	return denominator, end
}

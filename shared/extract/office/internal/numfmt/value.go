package numfmt

import (
	"math"
)

// RK decodes an RkNumber, [MS-XLS] 2.5.217 and [MS-XLSB] 2.5.122.
func RK(rk uint32) float64 {
	const fX100, fInt = 1, 2
	v := math.Float64frombits(uint64(rk&^(fX100|fInt)) << 32)
	if rk&fInt != 0 {
		v = float64(int32(rk) >> 2)
	}
	if rk&fX100 != 0 {
		v /= 100
	}
	return v
}

// AppendBool adds the displayed form of a truth value to dst.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, "TRUE"...)
	}
	return append(dst, "FALSE"...)
}

// AppendError adds the displayed form of a BErr ([MS-XLS] 2.5.10, [MS-XLSB] 2.5.97.2) to dst.
func AppendError(dst []byte, code byte) []byte {
	name := "#N/A"
	switch code {
	case 0x00:
		name = "#NULL!"
	case 0x07:
		name = "#DIV/0!"
	case 0x0f:
		name = "#VALUE!"
	case 0x17:
		name = "#REF!"
	case 0x1d:
		name = "#NAME?"
	case 0x24:
		name = "#NUM!"
	}
	return append(dst, name...)
}

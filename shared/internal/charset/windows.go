package charset

// FontPage returns the code page of a Windows font's character set number, or 0
// if the font leaves that to the document.
func FontPage(fontCharset int) int {
	switch fontCharset {
	case 0, 2:
		return 1252
	case 77:
		return 10000
	case 78, 128:
		return 932
	case 79, 129:
		return 949
	case 80, 134:
		return 936
	case 81, 136:
		return 950
	case 89:
		return 10007
	case 161:
		return 1253
	case 162:
		return 1254
	case 163:
		return 1258
	case 177, 181:
		return 1255
	case 178, 179, 180:
		return 1256
	case 186:
		return 1257
	case 204:
		return 1251
	case 222:
		return 874
	case 238:
		return 1250
	case 254:
		return 437
	case 255:
		return 850
	}
	return 0
}

// LocalePage returns the Windows code page of a locale, [MS-LCID] 2.2, or 0.
func LocalePage(lcid int) int {
	switch lcid & 0xFFFF {
	case 0:
		return 0
	case 0x0404, 0x0C04, 0x1404: // Chinese of Taiwan, Hong Kong and Macao
		return 950
	case 0x0C1A, 0x1C1A, 0x201A, 0x281A, 0x301A, 0x082C, 0x0843: // Cyrillic forms of languages with two scripts
		return 1251
	}
	switch language := lcid & 0x3FF; language {
	case 0x1E:
		return 874
	case 0x11:
		return 932
	case 0x04:
		return 936
	case 0x12:
		return 949
	case 0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24:
		return 1250
	case 0x02, 0x19, 0x22, 0x23, 0x2F, 0x3F, 0x40, 0x44, 0x50:
		return 1251
	case 0x08:
		return 1253
	case 0x1F, 0x2C, 0x43:
		return 1254
	case 0x0D:
		return 1255
	case 0x01, 0x20, 0x29:
		return 1256
	case 0x25, 0x26, 0x27:
		return 1257
	case 0x2A:
		return 1258
	}
	return 1252
}

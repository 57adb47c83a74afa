package numfmt

// A Table holds one workbook's formats by id. The zero value knows the built-in
// ones. It is not safe for concurrent use.
type Table struct {
	formats map[int]*Format
}

// Define sets the code of an id, replacing a built-in one.
func (t *Table) Define(id int, code string) {
	if t.formats == nil {
		t.formats = map[int]*Format{}
	}
	t.formats[id] = Compile(code)
}

// Lookup returns the format of an id, which is General if the id is unknown.
func (t *Table) Lookup(id int) *Format {
	if _, ok := t.formats[id]; !ok {
		t.Define(id, builtin(id))
	}
	return t.formats[id]
}

// builtin returns the code that files leave out (ECMA-376 Part 1, 18.8.30).
// The East Asian and Thai ids differ by locale, which a file does not record, so
// they get a neutral code of the same kind.
func builtin(id int) string {
	common := [...]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00",
		5: `$#,##0;($#,##0)`, 6: `$#,##0;($#,##0)`, 7: `$#,##0.00;($#,##0.00)`, 8: `$#,##0.00;($#,##0.00)`,
		9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
		14: "m/d/yyyy", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
		18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "m/d/yyyy h:mm",
		32: "h:mm", 33: "h:mm:ss",
		37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
		41: `#,##0;(#,##0);-`, 42: `$ #,##0;$ (#,##0);$ -`,
		43: `#,##0.00;(#,##0.00);-`, 44: `$ #,##0.00;$ (#,##0.00);$ -`,
		45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
		59: "0", 60: "0.00", 61: "#,##0", 62: "#,##0.00", 67: "0%", 68: "0.00%", 69: "# ?/?", 70: "# ??/??",
		75: "h:mm", 76: "h:mm:ss", 77: "yyyy-mm-dd h:mm", 78: "mm:ss", 79: "[h]:mm:ss", 80: "mm:ss.0",
	}
	switch {
	case id >= 27 && id <= 31, id >= 34 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 74, id == 81:
		return "yyyy-mm-dd"
	case id >= 0 && id < len(common):
		return common[id]
	}
	return ""
}

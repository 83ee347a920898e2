package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"gpusample/internal/inputerr"
)

// readWorkbook reads the visible sheet that has most of the wanted columns, by way of the reader for text.
func readWorkbook(name string, file *io.SectionReader, options *Options) (*Table, error) {
	data, err := newFileSource(name, file).readAll(name)
	if err != nil {
		return nil, err
	}
	textOptions, wanted := *options, options.Columns
	textOptions.Delimiter = ","
	limit := min(unpackLimit(int64(len(data))), maxBufferedBytes)
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	plainFormats(book)
	var best []byte
	var sheets []string // that have the best score
	bestScore := -1
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		text, err := sheetText(name, book, sheet, limit)
		if err != nil {
			return nil, err
		}
		l, _, err := findLayout(name, text, &textOptions)
		if err != nil {
			continue // an empty sheet
		}
		score := countWanted(l.header, wanted)
		if len(wanted) == 0 {
			score = min(len(l.header), 2) // a table before a column of notes
		}
		if score > bestScore {
			best, bestScore, sheets = text, score, nil
		}
		if score == bestScore {
			sheets = append(sheets, sheet)
		}
	}
	if len(sheets) > 1 && len(wanted) > 0 && bestScore > 0 {
		return nil, inputerr.Errorf("%s: the sheets %q all have the model's columns; hide all but one, or save that one alone", name, sheets)
	}
	return readText(name, newMemorySource(best), &textOptions, true)
}

var formatLiterals = lazyPattern(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

// plainFormats leaves two number formats, so that a numeric cell shows as a number unless it is a date or a boolean.
func plainFormats(book *excelize.File) {
	const general, dateTime = 0, 22
	for id := 0; ; id++ {
		style, err := book.GetStyle(id)
		if err != nil {
			return // past the last style
		}
		n, format := style.NumFmt, general
		isDate := n >= 14 && n <= 17 || n == dateTime || n >= 27 && n <= 31 || n == 36 || n >= 50 && n <= 58 // ECMA-376, 18.8.30
		if style.CustomNumFmt != nil {
			isDate = strings.ContainsAny(formatLiterals().ReplaceAllString(*style.CustomNumFmt, ""), "yYdD")
		}
		if isDate {
			format = dateTime
		}
		book.Styles.CellXfs.Xf[id].NumFmtID = &format
	}
}

// sheetText writes a sheet as CSV with one line per row. Numbers keep every stored digit.
func sheetText(name string, book *excelize.File, sheet string, limit int64) ([]byte, error) {
	rows, err := book.GetRows(sheet, excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(markUncalculated(book, sheet, rows), spellTypedCells(book, sheet, rows)); err != nil {
		return nil, err
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if int64(width)*int64(len(rows)) > limit {
		return nil, tooLarge(name)
	}
	hasGaps := false
	for i, row := range rows {
		if len(row) > 0 {
			rows[i] = append(row, make([]string, width-len(row))...)
			hasGaps = hasGaps || slices.Contains(rows[i], "")
		}
	}
	if hasGaps {
		if err := fillMerged(book, sheet, rows); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	for _, row := range rows {
		for j, cell := range row {
			row[j] = strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(cell), "\r\n", " "), "\n", " ")
		}
		if err := writer.Write(row); err != nil {
			return nil, err
		}
		if int64(text.Len()) > limit {
			return nil, tooLarge(name)
		}
	}
	writer.Flush()
	return text.Bytes(), writer.Error()
}

// uncalculatedCell replaces a formula without a result. Like an error value, it is refused only in a used column.
const uncalculatedCell = "#UNCALCULATED!"

// hasFormulas searches the workbook's XML for the end tag of a formula. Looking up a cell's formula parses the sheet again.
func hasFormulas(book *excelize.File) (found bool) {
	book.Pkg.Range(func(_, part any) bool {
		xml, _ := part.([]byte)
		found = bytes.Contains(xml, []byte("</f>")) || bytes.Contains(xml, []byte(":f>"))
		return !found
	})
	return found
}

// markUncalculated marks the first formula of each column that has no stored result. openpyxl stores no value.
// XlsxWriter stores 0 and requests a calculation on load, unless its caller supplies the results.
func markUncalculated(book *excelize.File, sheet string, rows [][]string) error {
	if !hasFormulas(book) {
		return nil
	}
	properties, err := book.GetCalcProps()
	if err != nil {
		return err
	}
	calculatesOnLoad := properties.FullCalcOnLoad != nil && *properties.FullCalcOnLoad
	isPlaceholder := func(value string) bool { return value == "" || value == "0" && calculatesOnLoad }
	// A failed lookup is a cell without a formula; GetRows has reported a damaged sheet.
	findFormula := func(row, column int) (cell string, found bool) {
		cell, _ = excelize.CoordinatesToCellName(column+1, row+1)
		formula, _ := book.GetCellFormula(sheet, cell)
		return cell, formula != ""
	}
	firstRows := map[int]int{} // by column
	for i, row := range rows {
		for j, value := range row {
			if _, marked := firstRows[j]; marked || !isPlaceholder(value) {
				continue
			}
			if cell, found := findFormula(i, j); found {
				// A formula whose result is "" has the type of a calculated string.
				if cellType, _ := book.GetCellType(sheet, cell); calculatesOnLoad || cellType != excelize.CellTypeFormula {
					firstRows[j] = i
				}
			}
		}
	}
	for j, first := range firstRows {
		hasResults := false
		for i := 0; i < len(rows) && rows[first][j] == "0" && !hasResults; i++ {
			if j < len(rows[i]) && !isPlaceholder(rows[i][j]) {
				_, hasResults = findFormula(i, j)
			}
		}
		if !hasResults {
			rows[first][j] = uncalculatedCell
		}
	}
	return nil
}

// spellTypedCells replaces the numbers that a workbook stores for dates and booleans.
func spellTypedCells(book *excelize.File, sheet string, rows [][]string) error {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	shown, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer shown.Close()
	for i := 0; shown.Next(); i++ {
		cells, err := shown.Columns()
		if err != nil {
			return err
		}
		if i >= len(rows) {
			continue // for the sake of errors, at which GetRows stops without a word
		}
		for j, cell := range cells[:min(len(cells), len(rows[i]))] {
			if cell == rows[i][j] || isNumber(cell) {
				continue
			}
			if cell == "TRUE" || cell == "FALSE" {
				rows[i][j] = cell
			} else if serial, err := strconv.ParseFloat(rows[i][j], 64); err == nil {
				date, err := excelize.ExcelDateToTime(serial, properties.Date1904 != nil && *properties.Date1904)
				if err != nil {
					return err
				}
				rows[i][j] = formatDate(days(date))
			}
		}
	}
	return shown.Error()
}

// fillMerged gives a cell merged over several rows to each of them, as the eye does.
func fillMerged(book *excelize.File, sheet string, rows [][]string) error {
	merged, err := book.GetMergeCells(sheet, true)
	if err != nil {
		return err
	}
	for _, m := range merged {
		column, top, topErr := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, bottom, bottomErr := excelize.CellNameToCoordinates(m.GetEndAxis())
		if err := errors.Join(topErr, bottomErr); err != nil {
			return err
		}
		for i := top; i < min(bottom, len(rows)); i++ {
			if column <= len(rows[i]) && column <= len(rows[top-1]) {
				rows[i][column-1] = rows[top-1][column-1]
			}
		}
	}
	return nil
}

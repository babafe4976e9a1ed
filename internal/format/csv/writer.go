package csv

import (
	"cmp"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

// A Writer writes rows as UTF-8, with CR LF after each. It makes one call to its destination for each row,
// and none for a row that it rejects.
type Writer struct {
	to       io.Writer
	settings Settings
	dialect
	headerDue bool
	columns   codec.Columns
	// special is what a field must not hold as it is, and specialInFirst the same where a reader tells the delimiter.
	special, specialInFirst string
	mayBeSpecial            [256]bool // the bytes of those

	line []byte
}

// NewWriter returns a Writer whose columns are those of the settings, or else those of the first row.
func NewWriter(w io.Writer, settings Settings) *Writer {
	d := settings.dialect(cmp.Or(settings.delimiter(), ","))
	writer := &Writer{to: w, settings: settings, dialect: d, headerDue: settings.hasHeader()}
	writer.columns = codec.Columns{Names: settings.Columns, IsChoice: len(settings.Columns) > 0, Format: message.CSV}
	writer.special = "\r\n" + d.delimiter + settings.quote() + settings.Escape
	writer.specialInFirst = writer.special
	if d.quote != 0 { // no other delimiter may seem to be in use
		writer.specialInFirst += strings.Join(usualDelimiters, "")
	}
	for _, c := range []byte(writer.specialInFirst) {
		writer.mayBeSpecial[c] = true
	}
	return writer
}

// KeepColumns fixes the columns before the first row. Unlike those of the settings, they leave no field out.
func (w *Writer) KeepColumns(columns []string) { w.columns.Names = columns }

// Write writes a row, after the header if that is still due. Fields are matched by name, and a missing one is NULL.
func (w *Writer) Write(row message.Row) error {
	if err := w.begin(row.Shape); err != nil {
		return err
	}
	err := w.addLine(false, func(i int) message.Value { return w.columns.Value(row, i) })
	if err != nil {
		return err
	}
	return w.flush()
}

// WriteHeader writes only the header that rows of that shape would have, if that is still due.
func (w *Writer) WriteHeader(shape *message.Shape) error {
	if err := w.begin(shape); err != nil {
		return err
	}
	return w.flush()
}

func (w *Writer) begin(shape *message.Shape) error {
	w.line = w.line[:0]
	if err := w.columns.Adopt(shape); err != nil || !w.headerDue || len(w.columns.Names) == 0 {
		return err
	}
	return w.addLine(true, func(i int) message.Value { return message.OfText(w.columns.Names[i]) })
}

func (w *Writer) flush() error {
	w.headerDue = false
	_, err := w.to.Write(w.line)
	return err
}

func (w *Writer) addLine(isHeader bool, valueOf func(column int) message.Value) error {
	special := w.special
	if isHeader || len(w.columns.Names) == 1 {
		special = w.specialInFirst
	}
	visible := w.settings.NullText != "" && len(w.columns.Names) > 0
	for i, name := range w.columns.Names {
		if i > 0 {
			w.line = append(w.line, w.delimiter...)
		}
		value := valueOf(i)
		if value.Kind == message.Null {
			w.line = append(w.line, w.settings.NullText...)
			continue
		}
		text := value.String()
		if value.Kind == message.Text && w.settings.Formulas != KeepFormulas && isFormula(text) {
			if w.settings.Formulas != EscapeFormulas {
				return message.Rejected.Errorf("column %q: a spreadsheet would run %s as a formula; "+
					"set csv.formulas to escape, which puts ' before it, or to keep", name, value.Brief())
			}
			text = "'" + text
		}
		if !w.addText(text, special) {
			return message.Rejected.Errorf("column %q: %s cannot be written with no quotes, as it would be read as "+
				"something else; correct it, set csv.escape, or remove csv.quote", name, value.Brief())
		}
		visible = visible || w.quote != 0 || strings.TrimSpace(text) != ""
	}
	if !visible {
		return message.Rejected.Errorf(
			"the row holds only NULL, and would be taken for an empty line; set csv.null_text")
	}
	w.line = append(w.line, "\r\n"...)
	return nil
}

func (w *Writer) hasAny(text, special string) bool {
	for i := range len(text) {
		if w.mayBeSpecial[text[i]] {
			return strings.ContainsAny(text, special)
		}
	}
	return false
}

// addText reports false for text that a file with no quotes cannot hold.
func (w *Writer) addText(text, special string) bool {
	start, isSpecial := len(w.line), w.hasAny(text, special)
	switch {
	case w.quote != 0 && (isSpecial || isMistakable(text, w.settings.NullText)):
		w.line = w.appendQuoted(w.line, text)
	case isSpecial && w.escape == 0:
		return false
	case isSpecial:
		w.line = w.appendEscaped(w.line, text)
	default:
		w.line = append(w.line, text...)
	}
	return text == "" || string(w.line[start:]) != w.settings.NullText
}

package flatfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

const promotesDepot = `<xs:annotation><xs:appinfo><b:properties><b:property name="p:depot"
	xpath="/*[local-name()='R']/*[local-name()='H']/*[local-name()='Depot']"/>
	</b:properties></xs:appinfo></xs:annotation>`

// frameSchemas have the root R.
var frameSchemas = map[string]string{
	"pay":   rec("R", lines, rec("P"+many, by(";"), fld("To"), fld("Amount"))),
	"infix": rec("R", infixLines, rec("P"+many, by(";"), fld("To"), fld("Amount"))),
	"order": rec("R", lines, rec("O", by(";")+tag("O"), fld("Amount")), rec("L"+many, by(";")+tag("L"), fld("Amount"))),
	"head": strings.Replace(
		rec("R", lines, rec("H", by(";"), fld(`Kind default="H"`), fld("Depot"), fld("N"+optional))),
		"<xs:complexType>", promotesDepot+"<xs:complexType>", 1),
	"tail": rec("R", infixLines, rec("T", positional+tag("T"), fld("N", wide(2), zeros, `pos_offset="1"`),
		fld("Sum", wide(7), zeros))),
}

// xmlBodies reads the bodies of these tests.
type xmlBodies struct{ codec.Bodies }

func (xmlBodies) WithTree(body message.Body, use func(*xml.Node) error) error {
	var root *xml.Node
	var err error
	if document, ok := body.(*message.Document); ok {
		root, err = xmldoc.Fields{}.Tree(document)
	} else {
		root, err = xmldoc.TreeOfRows(body)
	}
	if err != nil {
		return err
	}
	return use(root)
}

// writerOf takes settings whose schemas are among frameSchemas, and whose expressions are names of properties.
func writerOf(t *testing.T, keys string) (codec.Writer, error) {
	dir := t.TempDir()
	for name, root := range frameSchemas {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(xsd("", flat(""), root)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var settings Settings
	var reader setting.Decoder
	reader.Decode("send", "{"+keys+"}", &settings)
	compile := func(name string) (codec.Expression, error) {
		return func(m *message.Message) (message.Value, error) { return message.OfText(m.Props[name]), nil }, nil
	}
	writer := settings.ForWriting(codec.Place{Dir: dir, Problems: &reader.Problems, Compile: compile}).Writer
	return writer, reader.Problems.Err()
}

func payment(amount string, props ...string) *message.Message {
	text := "<P><To>a</To><Amount>" + amount + "</Amount></P>"
	m := &message.Message{Body: message.NewDocument(message.XML, "", text), Props: map[string]string{}}
	for i := 0; i < len(props); i += 2 {
		m.Props[props[i]] = props[i+1]
	}
	return m
}

func bundleOf(members ...*message.Message) *message.Message {
	return &message.Message{Props: map[string]string{"by": "b"}, Members: members}
}

func TestAHeaderAndATrailerAreWritten(t *testing.T) {
	const framed = "schema: pay, header: head, trailer: tail, totals: {N: count, Sum: sum(Amount)}"
	const oldHeader, oldTrailer = "<R><H><Kind>X</Kind><Depot>old</Depot></H></R>", "<R><T><N>9</N><Sum>9</Sum></T></R>"
	order := &message.Message{Body: message.NewDocument(message.XML, "",
		"<R><O><Amount>9</Amount></O><L><Amount>4</Amount></L><L><Amount>5</Amount></L></R>")}
	typed := &message.Message{Notation: message.Notation{Decimal: message.DecimalComma}, Body: message.Row{
		Shape:  &message.Shape{Root: "P", Fields: []message.Field{{Name: "To"}, {Name: "Amount"}}},
		Values: []message.Value{message.OfText("a"), {Kind: message.Number, Text: "1.250"}},
	}}
	for name, c := range map[string]struct {
		keys string
		m    *message.Message
		want string
	}{
		"from defaults, properties and totals": {
			framed, payment("1.50", "depot", "Oslo"), "H;Oslo;1\na;1.50\nT010001.50",
		},
		"once for a bundle, with an exact sum": {
			framed + ", fields: {Depot: by}", bundleOf(payment("0.1"), payment("0.20"), payment(""), payment("-1")),
			"H;b;4\na;0.1\na;0.20\na;\na;-1\nT0400-0.70",
		},
		"as they came, with new totals": {
			framed, payment("2", "header", oldHeader, "trailer", oldTrailer, "depot", "new"),
			"X;old;1\na;2\nT010000002",
		},
		"not as they came, for a bundle": {
			"schema: pay, trailer: tail", bundleOf(payment("2", "trailer", oldTrailer)),
			"! the trailer's field N has no",
		},
		"with the decimal mark of the terms": {
			"schema: pay, trailer: tail, totals: {N: count + 1, Sum: sum(Amount)}",
			bundleOf(payment("1,5"), payment("2")), "a;1,5\na;2\nT0300003,5",
		},
		"with a typed number read by its point": {
			"schema: pay, trailer: tail, totals: {N: count, Sum: sum(Amount)}", typed, "a;1.250\nT01001.250",
		},
		"with totals of some records": {
			"schema: order, trailer: tail, totals: {T/N: count(L), Sum: sum(L/Amount)}", order,
			"O;9\nL;4\nL;5\nT020000009",
		},
		"with a delimiter between documents that lack one": {
			"schema: infix, header: tail, totals: {N: count, Sum: sum(Amount)}", bundleOf(payment("1"), payment("2")),
			"T020000003\na;1\na;2",
		},
		"not without a property": {framed, payment("1"), "! has no value, as the message has no props.depot"},
		"not for members that differ": {
			framed, bundleOf(payment("1", "depot", "a"), payment("1", "depot", "b")), "! props.depot is",
		},
		"not with a term that is no number": {framed, payment("x", "depot", "a"), "! cannot be added to its total"},
		"not with a total that is too long": {framed, payment("12345678", "depot", "a"), "! the trailer: "},
	} {
		writer, err := writerOf(t, c.keys)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		err = writer.Write(&text, c.m, codec.Output{Bodies: xmlBodies{}})
		cause, isError := strings.CutPrefix(c.want, "! ")
		isRejected := message.FailureOf(err) == message.Rejected && strings.Contains(err.Error(), cause)
		got := strings.ReplaceAll(text.String(), "\r\n", "\n")
		if (isError && !isRejected) || (!isError && (err != nil || got != c.want)) {
			t.Errorf("%s:\n got: %q, %v\nwant: %q", name, got, err, c.want)
		}
	}
}

func TestFieldsAndTotalsAreChecked(t *testing.T) {
	for keys, want := range map[string]string{
		"schema: pay, totals: {N: count}":                                "name the schema of one of those",
		"schema: pay, trailer: tail, totals: {Summ: count}":              `did you mean "Sum"`,
		"schema: pay, trailer: tail, totals: {Sum: sum(Amont)}":          `did you mean "Amount"`,
		"schema: pay, trailer: tail, totals: {Sum: sum}":                 "write count, count(RECORD) or sum(FIELD)",
		"schema: order, trailer: tail, totals: {Sum: sum(Amount)}":       "could be R/O/Amount or R/L/Amount",
		"schema: pay, trailer: tail, totals: {N: count}, fields: {N: x}": "R/T/N has a value already",
	} {
		if _, err := writerOf(t, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

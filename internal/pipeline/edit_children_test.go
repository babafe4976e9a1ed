package pipeline

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

func TestEditedChildrenKeepTheirTypes(t *testing.T) {
	line := &message.Shape{Root: "Line", Fields: []message.Field{
		{Name: "qty", Kind: message.Number}, {Name: "due", Kind: message.Date},
	}}
	order := message.Row{
		Shape:  &message.Shape{Root: "Row", Fields: []message.Field{{Name: "id", Kind: message.Number}}},
		Values: []message.Value{message.OfInt(1)},
	}
	order.Shape.AddChildren(line)
	order.AddChildren([]message.Row{{Shape: line, Values: []message.Value{message.OfInt(5), {}}}})

	for edit, want := range map[string]string{
		`{"Line": [{"qty": 6}, {"due": "2027-01-02", "qty": 7}], "id": 1}`: `<Row><Line><qty>6</qty></Line>` +
			`<Line><due>2027-01-02</due><qty>7</qty></Line><id>1</id></Row>`,
		`<Row><Line><qty>6</qty></Line><id>1</id><Line><due>2027-01-02</due><qty> 7 </qty></Line></Row>`: `<Row>` +
			`<id>1</id><Line><qty>6</qty></Line><Line><qty>7</qty><due>2027-01-02</due></Line></Row>`,
	} {
		edited, err := ReadEdit(strings.NewReader(edit), order)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := EncoderOf(message.XML).Write(&got, &message.Message{Body: edited}, codec.Alone); err != nil {
			t.Fatal(err)
		}
		added := edited.(message.Row).Children[0][1]
		if got.String() != want+"\n" || added.Get("due").Kind != message.Date || added.Get("qty") != message.OfInt(7) {
			t.Errorf("%s gave %s, with %v", edit, &got, added.Values)
		}
	}
	_, err := ReadEdit(strings.NewReader(`{"id": 1, "Line": {"qty": 1}}`), order)
	if err == nil || !strings.Contains(err.Error(), `"Line" must be an array`) {
		t.Errorf("children that are no list gave %v", err)
	}
}

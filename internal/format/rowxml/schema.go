package rowxml

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// Schema returns the XSD of what Append writes for rows of these shapes, which share a namespace and a list root.
func Schema(shapes []*message.Shape) string {
	var out strings.Builder
	line := func(depth int, format string, args ...any) {
		fmt.Fprintf(&out, strings.Repeat("  ", depth)+format+"\n", args...)
	}
	first, target := shapes[0], ""
	if first.Namespace != "" {
		target = fmt.Sprintf(` xmlns="%s" targetNamespace="%[1]s"`, html.EscapeString(first.Namespace))
	}
	line(0, `<?xml version="1.0" encoding="UTF-8"?>`)
	line(0, `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"%s elementFormDefault="qualified">`, target)
	var declare func(depth int, fields []message.Field)
	declare = func(depth int, fields []message.Field) {
		for _, field := range fields {
			name := EscapeName(field.Name)
			if field.Children == nil {
				line(depth, `<xs:element name="%s" type="xs:%s" minOccurs="0" nillable="true"/>`, name,
					schemaType(field, first.Typed))
				continue
			}
			line(depth, `<xs:element name="%s" minOccurs="0" maxOccurs="unbounded">`, name)
			line(depth+1, "<xs:complexType>")
			line(depth+2, "<xs:sequence>")
			declare(depth+3, field.Children.Fields)
			line(depth+2, "</xs:sequence>")
			line(depth+1, "</xs:complexType>")
			line(depth, "</xs:element>")
		}
	}
	var roots []string
	for _, shape := range shapes {
		root := EscapeName(shape.Root)
		if slices.Contains(roots, root) {
			continue
		}
		roots = append(roots, root)
		fields, group := fieldsOf(shape.Root, shapes)
		line(1, `<xs:element name="%s" type="%[1]s"/>`, root)
		line(1, `<xs:complexType name="%s">`, root)
		line(2, "<xs:%s>", group)
		declare(3, fields)
		line(2, "</xs:%s>", group)
		line(1, "</xs:complexType>")
	}
	list := func(name string, items ...string) {
		line(1, `<xs:element name="%s" type="%[1]s"/>`, name)
		line(1, `<xs:complexType name="%s">`, name)
		line(2, "<xs:sequence>")
		for _, item := range items {
			line(3, "<xs:element %s/>", item)
		}
		line(2, "</xs:sequence>")
		line(1, "</xs:complexType>")
	}
	var items []string
	for _, root := range roots {
		rows := fmt.Sprintf(`name="%s" type="%[1]s" minOccurs="0" maxOccurs="unbounded"`, root)
		if first.Typed {
			list("ArrayOf"+root, rows)
			rows = fmt.Sprintf(`name="%s" type="ArrayOf%[1]s" minOccurs="0" nillable="true"`, root)
		}
		items = append(items, rows)
	}
	if first.ListRoot != "" {
		list(EscapeName(first.ListRoot), items...)
	}
	line(0, "</xs:schema>")
	return out.String()
}

// fieldsOf merges the result sets that share a root. Their fields may then come in any order.
func fieldsOf(root string, shapes []*message.Shape) (fields []message.Field, group string) {
	for _, shape := range shapes {
		if shape.Root != root {
			continue
		}
		group = "sequence"
		if fields != nil {
			group = "all"
		}
		for _, field := range shape.Fields {
			if i := slices.IndexFunc(fields, func(f message.Field) bool { return f.Name == field.Name }); i < 0 {
				fields = append(fields, field)
			} else if fields[i] != field {
				fields[i].Kind = message.Text
			}
		}
	}
	return fields, group
}

var integerTypes = map[string]string{
	"smallint":  "short",
	"int":       "int",
	"integer":   "long",
	"mediumint": "int",
	"bigint":    "long",
	"tinyint":   "short",
}

func schemaType(field message.Field, typed bool) string {
	name, _, _ := strings.Cut(field.Type, "(")
	switch kind := field.Kind; {
	case kind == message.Number && integerTypes[name] != "" && !strings.Contains(field.Type, "unsigned"):
		return integerTypes[name]
	case kind == message.Float && name == "real":
		return "float"
	case typed && kind == message.Date:
		return "dateTime"
	case typed && kind == message.Time:
		return "duration"
	}
	return [...]string{
		message.Null: "string", message.Text: "string", message.Bool: "boolean", message.Number: "decimal",
		message.Float: "double",
		message.Bytes: "base64Binary", message.Date: "date", message.Time: "time", message.Timestamp: "dateTime",
		message.Instant: "dateTime",
	}[field.Kind]
}

package flatfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// An xmlOfRecords makes one XML document of a file's records while it is read.
type xmlOfRecords struct {
	records *Reader       // nil at the end
	made    *bytes.Buffer // which begins with the start tag
	end     string
	write   func(to *bytes.Buffer, record *xml.Node) error
}

func (x *xmlOfRecords) Read(p []byte) (int, error) {
	for x.made.Len() < len(p) && x.records != nil {
		next, err := x.records.Next()
		if errors.Is(err, io.EOF) {
			x.records = nil
			x.made.WriteString(x.end)
		} else if err != nil {
			return 0, err
		} else if err := x.write(x.made, next.Node.Root()); err != nil {
			return 0, message.Rejected.Errorf("line %d: %w", next.Line, err)
		}
	}
	return x.made.Read(p)
}

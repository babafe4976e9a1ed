package postgres

import (
	"encoding/hex"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// copyData is rows for COPY. It is made as it is read, so that the server starts on the first rows at once.
type copyData struct {
	format         string
	rows           [][]message.Value
	more           database.MoreRows // or nil
	appendRow      func(data []byte, row []message.Value) []byte
	end            string
	buffer, unread []byte
}

func (c *copyData) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		c.buffer = c.buffer[:0]
		for len(c.rows) > 0 && len(c.buffer) <= len(p)/2 {
			c.buffer = c.appendRow(c.buffer, c.rows[0])
			c.rows = c.rows[1:]
		}
		if len(c.rows) == 0 && c.more != nil {
			if c.rows = c.more(); len(c.rows) == 0 {
				c.more = nil
			}
		}
		if len(c.rows) == 0 {
			c.buffer = append(c.buffer, c.end...)
			c.end = ""
		}
		c.unread = c.buffer
		if len(c.unread) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

var copyEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func textCopy(rows [][]message.Value) *copyData {
	return &copyData{format: "text", rows: rows, appendRow: appendTextRow}
}

func appendTextRow(data []byte, row []message.Value) []byte {
	for _, value := range row {
		switch value.Kind {
		case message.Null:
			data = append(data, `\N`...)
		case message.Text:
			data = append(data, copyEscaper.Replace(value.Text)...)
		case message.Bytes:
			data = hex.AppendEncode(append(data, `\\x`...), []byte(value.Text))
		default:
			data = append(data, value.Text...)
		}
		data = append(data, '\t')
	}
	data[len(data)-1] = '\n'
	return data
}

package dialect

import (
	"io"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// copyText is rows in the text format of COPY. It is made as it is read, so that the server starts on the first rows at once.
type copyText struct {
	rows           [][]message.Value
	buffer, unread []byte
}

var copyEscaper = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func (c *copyText) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		if len(c.rows) == 0 {
			return 0, io.EOF
		}
		for c.buffer = c.buffer[:0]; len(c.rows) > 0 && len(c.buffer) <= len(p)/2; c.rows = c.rows[1:] {
			c.buffer = appendCopyRow(c.buffer, c.rows[0])
		}
		c.unread = c.buffer
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func appendCopyRow(data []byte, row []message.Value) []byte {
	for _, value := range row {
		switch value.Kind {
		case message.Null:
			data = append(data, `\N`...)
		case message.Text, message.Bytes:
			data = append(data, copyEscaper.Replace(postgresText(value))...)
		default:
			data = append(data, value.Text...)
		}
		data = append(data, '\t')
	}
	data[len(data)-1] = '\n'
	return data
}

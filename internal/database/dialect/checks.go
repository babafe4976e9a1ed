package dialect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// checkFilled is for binary(n), which pads a shorter value with zeros.
func checkFilled(length int) database.Check {
	return func(v message.Value, reading database.Reading) (message.Value, error) {
		if len(v.Text) < length && !reading.Round {
			return v, fmt.Errorf("its %d bytes would be padded to %d; %w", len(v.Text), length, database.ErrWouldChange)
		}
		v.Text += strings.Repeat("\x00", length-len(v.Text))
		return v, nil
	}
}

// checkUUID gives an id in its usual spelling. SQL Server would ignore whatever follows a whole one.
func checkUUID(v message.Value, _ database.Reading) (message.Value, error) {
	id, err := uuid.Parse(v.Text)
	if err != nil {
		return v, errors.New("it is not a UUID")
	}
	return message.OfText(id.String()), nil
}

// cutToFit returns the longest start of the text whose size, in the column's own units, is within the limit.
func cutToFit(v message.Value, limit int, units string, sizeOf func(rune) int, reading database.Reading) (message.Value, error) {
	size := 0
	for i, r := range v.Text {
		if size += sizeOf(r); limit > 0 && size > limit {
			if !reading.Round {
				return v, fmt.Errorf("it would be cut to %d %s; %w", limit, units, database.ErrWouldChange)
			}
			return message.OfText(v.Text[:i]), nil
		}
	}
	return v, nil
}

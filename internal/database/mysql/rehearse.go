package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A rehearser sends many rows as one block of statements. Only MariaDB has such blocks: MySQL refuses them.
type rehearser struct{ writer }

// perBlock is how many statements a block has. The server takes longer for each statement of a longer one.
const perBlock = 200

// rehearsalStart gives a result for each row that a constraint or a trigger refuses. Any other error ends the block.
const rehearsalStart = `BEGIN NOT ATOMIC
	DECLARE waybill_place, waybill_number INT;
	DECLARE waybill_state, waybill_text TEXT CHARACTER SET utf8mb4;
	DECLARE CONTINUE HANDLER FOR SQLSTATE '23000', SQLSTATE '45000' BEGIN
		GET DIAGNOSTICS CONDITION 1
			waybill_number = MYSQL_ERRNO, waybill_state = RETURNED_SQLSTATE, waybill_text = MESSAGE_TEXT;
		IF waybill_state IN ('23000', '45000') THEN
			SELECT waybill_place, waybill_number, waybill_state, waybill_text;
		END IF;
	END;
`

func (r rehearser) rehearse(ctx context.Context, rehearsal database.Rehearsal) (database.Rehearsed, error) {
	clause := ""
	if key := rehearsal.Columns[:rehearsal.KeyLength]; len(key) > 0 {
		if isSafe, err := r.isOnlyUniqueIndex(ctx, rehearsal.Table, key); !isSafe {
			return database.Rehearsed{}, err
		}
		clause = onDuplicateKey(rehearsal.Columns, len(key))
	}
	rehearsed := database.Rehearsed{Refused: map[int]error{}}
	start, began := kit.InsertInto(rehearsal.Table, rehearsal.Columns), time.Now()
	run := func(rows [][]message.Value, params *database.Params) error {
		var block strings.Builder
		for i := range rows {
			fmt.Fprintf(&block, "SET waybill_place = %d; %s VALUES %s%s;\n",
				rehearsed.Tried+i, start, kit.Tuples(rehearsal.Columns, rows[i:i+1], params), clause)
		}
		rehearsed.Tried += len(rows)
		return r.conn.Scan(ctx, rehearsalStart+block.String()+"END", params.Values, func(row []message.Value) {
			const place, number, state, text = 0, 1, 2, 3
			refusal := &driver.MySQLError{Number: uint16(kit.Int(row[number])), Message: row[text].Text}
			copy(refusal.SQLState[:], row[state].Text)
			rehearsed.Refused[kit.Int(row[place])] = refusal
		})
	}
	for rows := range slices.Chunk(rehearsal.Rows, perBlock) {
		if err := kit.InChunks(Dialect, rows, run); err != nil || time.Since(began) > rehearsal.Within {
			return rehearsed, err
		}
	}
	return rehearsed, nil
}

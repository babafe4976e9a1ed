// Package testexcel makes and reads workbooks with Python's openpyxl, which shares no code with Waybill.
package testexcel

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// python is the first that has the library. Debian's may not be the first on the path.
var python = sync.OnceValue(func() string {
	for _, program := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(program, "-c", "import openpyxl").Run() == nil {
			return program
		}
	}
	return ""
})

func run(t testing.TB, program, input string) []byte {
	t.Helper()
	if python() == "" && os.Getenv("CI") == "" {
		t.Skip("python3-openpyxl is not installed")
	}
	command := exec.Command(python(), "-c", program)
	var remarks strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &remarks
	output, err := command.Output()
	if err != nil {
		t.Fatalf("python: %v\n%s", err, &remarks)
	}
	return output
}

const maker = `
import base64, io, json, sys, openpyxl
from datetime import date, datetime, time, timedelta

def rows(*all):
    for row in all:
        sheet.append(row)

def column(*cells):
    rows(["v"])
    for value, shown in cells:
        rows([value])
        sheet.cell(sheet.max_row, 1).number_format = shown

made = []
for script in json.load(sys.stdin):
    book = openpyxl.Workbook()
    sheet = book.active
    exec(script)
    saved = io.BytesIO()
    book.save(saved)
    made.append(base64.b64encode(saved.getvalue()).decode())
json.dump(made, sys.stdout)
`

// Make returns a workbook for each script. A script has book, its sheet, rows(ROW...) to append to that, and
// column((VALUE, FORMAT)...) to append a column v.
func Make(t testing.TB, scripts ...string) (workbooks []string) {
	t.Helper()
	input, _ := json.Marshal(scripts) // strings always marshal
	var made [][]byte
	if err := json.Unmarshal(run(t, maker, string(input)), &made); err != nil {
		t.Fatal(err)
	}
	for _, workbook := range made {
		workbooks = append(workbooks, string(workbook))
	}
	return workbooks
}

const reader = `
import io, sys, openpyxl
for sheet in openpyxl.load_workbook(io.BytesIO(sys.stdin.buffer.read())):
    lines = [sheet.title] + ["|".join(f"{c.data_type}:{c.value}" for c in row) for row in sheet.rows]
    sys.stdout.buffer.write("\n".join(lines).encode())
`

// Read returns a sheet's name, and then a line for each row. A cell is TYPE:VALUE, where the type is s for text, n for
// a number, d for a date or time, b for a boolean and f for a formula.
func Read(t testing.TB, workbook string) string {
	t.Helper()
	return string(run(t, reader, workbook))
}

package console

import "testing"

func TestAPortShowsTheTablesOfItsChildren(t *testing.T) {
	r := newRig(t, `
connections: {db: "sqlite:shop.db"}
receive: {in: {file: {dir: in}}}
send:
  store:
    from: in
    table: {connection: db, name: orders, children: {name: picks, each: body.Pick, join: {id: id}}}`).start()
	r.expectPage("/ports/store", "<b>table</b> orders", "<b>table</b> picks<code>each body.Pick</code>")
}

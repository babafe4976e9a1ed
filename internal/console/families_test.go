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

func TestAReceivePortShowsItsWatermarkAndItsChildren(t *testing.T) {
	r := newRig(t, `
connections: {db: "sqlite:shop.db"}
receive:
  changes:
    table: {connection: db, name: orders, key: id, watermark: id, children: {Pick: {name: picks, join: {id: id}}}}
  export:
    schedule: "@yearly"
    query:
      connection: db
      poll: SELECT id FROM picks; SELECT id FROM orders
      children: {Pick: {result_set: 0, join: {id: id}}}
send: {out: {from: [changes, export], file: {dir: out}}}`).start()
	r.expectPage("/ports/changes", "by a watermark, <code>id</code>", "<b>table</b> picks<code>each Pick</code>")
	r.expectPage("/ports/export", "<b>result set</b> 1", "<b>result set</b> 0<code>each Pick</code>")
}

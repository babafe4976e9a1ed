package testtds

import "strings"

// addBasics answers what Waybill says on every connection, as a new database of SQL Server 2022 would.
func (s *Server) addBasics() {
	s.On(`^SELECT .*FROM sys\.databases`, func(c *Call) {
		c.Select("version,code_page,is_read_committed_snapshot_on,delayed_durability",
			Row{"Microsoft SQL Server", 1252, 0, 0})
	})
	s.On(`^CREATE TABLE #|^DROP TABLE #|^IF OBJECT_ID\('tempdb\.\.#`, func(*Call) {})
	s.On(`SET TRANSACTION ISOLATION LEVEL .*BEGIN TRANSACTION`, func(c *Call) {
		c.Session.XactAbort = strings.Contains(c.SQL, "XACT_ABORT ON")
		c.Begin()
		c.Session.holdsLock, c.Session.committed = strings.Contains(c.SQL, "sp_getapplock"), false
	})
	s.On(`WHILE @@TRANCOUNT > 0 COMMIT`, func(c *Call) {
		for c.Session.TranCount > 0 {
			c.Commit()
		}
	})
	s.On(`^IF @@TRANCOUNT > 0 ROLLBACK`, (*Call).Rollback)
	s.On(`^SELECT XACT_STATE`, func(c *Call) { c.Select("", Row{min(1, c.Session.TranCount)}) })
	s.On(`APPLOCK_MODE`, func(c *Call) {
		row := Row{"NoLock", 0} // and the rows of a temporary table that the transaction wrote to
		if c.Session.holdsLock {
			row[0] = "Shared"
		}
		if c.Session.holdsLock || c.Session.committed {
			row[1] = 1
		}
		c.Select(",", row)
	})
}

//go:build !odbc && !windows

package odbc_test

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/odbc"
)

func TestAStaticBuildSaysWhatToInstall(t *testing.T) {
	_, err := odbc.Dialect.Connect(t.Context(), database.Address{DSN: "DSN=erp"})
	if err == nil || !strings.Contains(err.Error(), "-tags odbc") {
		t.Errorf("got %v", err)
	}
}

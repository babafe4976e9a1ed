package odbc_test

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/database/odbc"
)

func TestAConnectionStringShowsOnlyItsPlace(t *testing.T) {
	for text, password := range map[string]string{
		"DSN=erp;Database=x;UID=me;PWD=sesame":                      "sesame",
		"database = x ; dsn={erp}; Token=open; Password={a;}}b=c};": "a;}b=c",
		"DSN=erp;;Database=x;" + odbc.Attribute("PWD", "};DSN=y"):   "};DSN=y",
	} {
		address, err := odbc.Dialect.Locate("odbc:"+text, "")
		if err != nil || address.Location != "odbc:database=x;dsn=erp" || address.Password != password {
			t.Errorf("%s gave %+v, %v", text, address, err)
		}
	}
	for _, text := range []string{"", "sesame", "PWD=sesame", "DSN=erp;PWD={sesame", "//me:sesame@host/db"} {
		if _, err := odbc.Dialect.Locate("odbc:"+text, ""); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

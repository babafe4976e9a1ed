package xml

import (
	"testing"
	"testing/fstest"
)

func TestRespellFindsWhatWindowsWould(t *testing.T) {
	files := fstest.MapFS{"Shared Types/Order.xsd": {}, "twins/A.xsd": {}, "twins/a.xsd": {}}
	for written, want := range map[string]string{
		"shared types/ORDER.XSD":   "Shared Types/Order.xsd",
		"Shared%20Types/Order.xsd": "Shared Types/Order.xsd",
		"TWINS/a.xsd":              "twins/a.xsd",
		"TWINS/Gone/b.xsd":         "twins/Gone/b.xsd",
	} {
		if got := Respell(files, written); got != want {
			t.Errorf("%s gave %s, not %s", written, got, want)
		}
	}
}

package xlsx_test

import (
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

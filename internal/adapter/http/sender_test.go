package http

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/setting"
)

func TestACertificatesPathMayBeWrittenAsOnWindows(t *testing.T) {
	server, dir := httptest.NewTLSServer(nil), t.TempDir()
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(filepath.Join(dir, "ca.pem"), certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	var problems setting.Problems
	(&SenderSettings{CAFile: `.\ca.pem`}).NewSender(adapter.Env{Dir: dir, Problems: &problems})
	if err := problems.Err(); err != nil {
		t.Error(err)
	}
}

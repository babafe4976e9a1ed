// Package http receives documents that are posted to it, and sends messages as requests.
//
// HTTP has no commit that could be looked up afterwards, so both ways are at least once, and an Idempotency-Key
// lets the receiving end recognise a repeat.
package http

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/setting"
)

const (
	keyHeader = "Idempotency-Key"
	// note marks an attempt as this adapter's. There is nothing else to keep.
	note = `{"http":true}`
)

// SourceSettings are the keys of an http receive port.
type SourceSettings struct {
	setting.At
	Listen         string       `yaml:"listen" required:"true" standin:"127.0.0.1:$number" doc:"The address, such as 127.0.0.1:8080. Ports with different paths may share one."`
	Path           string       `yaml:"path" default:"/" doc:"The path that documents are posted to."`
	Token          string       `yaml:"token" required:"true" secret:"value" doc:"What clients must send as Authorization: Bearer TOKEN."`
	MaxSize        setting.Size `yaml:"max_size" default:"1GB" doc:"The largest body that is taken, before and after gzip is undone."`
	CertFile       string       `yaml:"cert_file" secret:"file" doc:"A certificate chain in PEM, to serve HTTPS with. It is read at each start and reload."`
	KeyFile        string       `yaml:"key_file" secret:"file" doc:"The certificate's private key, in PEM."`
	BehindTLSProxy bool         `yaml:"behind_tls_proxy" default:"false" doc:"A proxy in front does TLS, so plain HTTP may listen beyond loopback."`
}

// Validate implements setting.Validator.
func (s *SourceSettings) Validate(problems *setting.Problems) {
	host, port, err := net.SplitHostPort(s.Listen)
	switch {
	case err != nil || !isPortNumber(port):
		problems.Add(s.Of("listen"), "listen is an address and a port from 1 to 65535, such as 127.0.0.1:8080")
	case host == "":
		problems.Add(s.Of("listen"),
			"say who may connect: 127.0.0.1:%s for this machine, or 0.0.0.0:%[1]s for every network", port)
	case !isLoopback(host) && s.CertFile == "" && !s.BehindTLSProxy:
		problems.Add(s.Of("listen"), "the token and the documents would cross the network in plain text; "+
			"set cert_file and key_file, or behind_tls_proxy: true if a proxy does TLS")
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		problems.Add(s.Start, "HTTPS needs both cert_file and key_file")
	}
	if !strings.HasPrefix(s.Path, "/") || strings.ContainsAny(s.Path, "?#%*{") {
		problems.Add(s.Of("path"), "path starts with / and has no query, escapes or wildcards, as in /orders")
	}
	if s.Token == "change-me" && (!isLoopback(host) || s.BehindTLSProxy) {
		problems.Add(s.Of("token"),
			"others can reach this port, and its token is still the placeholder; set one of your own")
	}
	if !isVisibleASCII(s.Token) {
		problems.Add(s.Of("token"), "a token is ASCII letters, digits and punctuation, with no spaces or line ends")
	}
}

// SenderSettings are the keys of an http send port.
type SenderSettings struct {
	setting.At
	URL         *URLTemplate                    `yaml:"url" required:"true" secret:"value" standin:"https://unset.invalid" doc:"Where requests go. {{ expression }} may stand in the path and in the query's values."`
	Method      string                          `yaml:"method" default:"post" enum:"post,put,patch,delete,get" doc:"The method, in any letter case. A GET has no body."`
	Headers     []setting.Named[*expr.Template] `yaml:"headers" secret:"value" doc:"Headers by name; their values may hold {{ expression }}."`
	Timeout     time.Duration                   `yaml:"timeout" default:"30s" min:"1ms" max:"4m" doc:"How long a request and its response may take. Each 100 KB of a large document adds a second."`
	MaxResponse setting.Size                    `yaml:"max_response" default:"1GB" doc:"The largest response that is published."`
	CAFile      string                          `yaml:"ca_file" secret:"file" doc:"Certificates in PEM to trust, instead of the system's."`
}

// Validate implements setting.Validator.
func (s *SenderSettings) Validate(problems *setting.Problems) { checkHeaders(s.Headers, problems) }

func isPortNumber(text string) bool {
	n, err := strconv.ParseUint(text, 10, 16)
	return err == nil && n > 0
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

func isVisibleASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

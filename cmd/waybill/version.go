package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/waybill/waybill/internal/box/sqlstore"
)

// version is set by the linker in a release. Any other build has the one that Go recorded.
var version string

type versionVerb struct{ reporting }

type build struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	BoxFormat int    `json:"box_format"`
	Go        string `json:"go"`
	Platform  string `json:"platform"`
}

func thisBuild() build {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(version, cmp.Or(info, &debug.BuildInfo{}))
}

func describeBuild(release string, info *debug.BuildInfo) build {
	migrations, _ := fs.Glob(sqlstore.Migrations, "migrations/*.sql")
	b := build{
		Version:   cmp.Or(strings.TrimPrefix(cmp.Or(release, strings.Trim(info.Main.Version, "()")), "v"), "devel"),
		BoxFormat: len(migrations), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			b.Commit = setting.Value
		}
	}
	return b
}

func (b build) String() string {
	commit := ""
	if b.Commit != "" {
		commit = fmt.Sprintf("commit %.12s, ", b.Commit)
	}
	return fmt.Sprintf("waybill %s (%sbox format %d, %s, %s)", b.Version, commit, b.BoxFormat, b.Go, b.Platform)
}

func (v versionVerb) Run() error {
	if v.JSON {
		return printJSON(thisBuild())
	}
	fmt.Println(thisBuild())
	return nil
}

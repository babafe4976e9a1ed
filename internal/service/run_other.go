//go:build !windows

package service

import "context"

// IsManaged reports whether the process has to work through Run. Under systemd, signals and standard error suffice.
func IsManaged(string) bool { return false }

// Run runs work.
func Run(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) }

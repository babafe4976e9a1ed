package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"
)

// openLog returns where a host logs.
func (c *common) openLog() (io.Writer, error) {
	if c.LogFile == "" {
		return os.Stderr, nil
	}
	file := &lumberjack.Logger{Filename: c.LogFile, MaxSize: 100, MaxBackups: 10}
	// The library would move aside whatever it cannot append to, a folder too.
	if info, err := os.Stat(c.LogFile); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--log-file needs a plain file, and %s is not one", c.LogFile)
	}
	if _, err := file.Write(nil); err != nil {
		return nil, fmt.Errorf("the log %s cannot be written: %w", c.LogFile, err)
	}
	return file, nil
}

func (c *common) logger(to io.Writer, level slog.Leveler) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(to, options))
	}
	return slog.New(slog.NewTextHandler(to, options))
}

const cannotGoOn = "waybill cannot go on"

// logFailure ends a log file with the reason why its host did.
func (c *common) logFailure(logs io.Writer, err error) {
	if _, said := errors.AsType[exitStatus](err); err != nil && !said && c.LogFile != "" {
		c.logger(logs, slog.LevelError).Error(cannotGoOn, "error", err)
	}
}

func (c *common) report(err error) {
	if c.LogFormat == "json" {
		c.logger(os.Stderr, slog.LevelError).Error(cannotGoOn, "error", err)
		return
	}
	fmt.Fprintln(os.Stderr, harmless(err.Error()))
}

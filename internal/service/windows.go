//go:build windows

package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	manager "github.com/kardianos/service"
	"golang.org/x/sys/windows"
)

const howToBePrivileged = "run this as an administrator"

func isPrivileged() bool { return windows.GetCurrentProcessToken().IsElevated() }

func checkSystem() error { return nil }

// Account returns the account that was asked for, or else the service's virtual one, which has no rights of its own.
func Account(asked, name, _ string) (string, error) { return cmp.Or(asked, `NT SERVICE\`+name), nil }

// NeedsPassword reports whether the account can only be used with its password. Built-in and managed ones have none.
func NeedsPassword(account string) bool {
	account = strings.ToUpper(account)
	return !strings.HasPrefix(account, `NT SERVICE\`) && !strings.HasPrefix(account, `NT AUTHORITY\`) && !strings.HasSuffix(account, "$") && !isSystem(account)
}

func isSystem(account string) bool { return strings.EqualFold(account, "LocalSystem") }

func install(d Definition) error {
	config := &manager.Config{
		Name: d.Name, DisplayName: "Waybill (" + d.Name + ")", Description: "Runs the Waybill app in " + d.Dir,
		Executable: d.Program, Arguments: d.Arguments, UserName: d.User,
		Option: manager.KeyValue{"Password": d.Password, manager.OnFailure: manager.OnFailureRestart, manager.OnFailureDelayDuration: "10s"},
	}
	return control(config, func(s manager.Service) error {
		if err := s.Install(); err != nil || isSystem(d.User) {
			return err
		}
		// A virtual account exists only once its service does.
		if err := errors.Join(grant(d.User, d.Dir, "(OI)(CI)M"), grant(d.User, d.Program, "RX")); err != nil {
			return errors.Join(err, s.Uninstall())
		}
		return nil
	})
}

func grant(account, path, rights string) error {
	if said, err := exec.Command("icacls", path, "/grant", strings.TrimPrefix(account, `.\`)+":"+rights).CombinedOutput(); err != nil {
		return fmt.Errorf("%s could not be given rights to %s: %w: %s", account, path, err, said)
	}
	return nil
}

func status(name string) (state State, err error) {
	err = control(&manager.Config{Name: name}, func(s manager.Service) error {
		switch found, err := s.Status(); {
		case errors.Is(err, manager.ErrNotInstalled):
			state = NotInstalled
		case err != nil:
			return failure("ask about", name, err)
		case found == manager.StatusRunning:
			state = Running
		default:
			state = Stopped
		}
		return nil
	})
	return state, err
}

func whereFailuresAre(name string) string {
	return "the source " + name + " in the Application event log"
}

// WhereLogsAre says how to read a service's log.
func WhereLogsAre(_, dir string) string { return filepath.Join(dir, LogFile) }

// IsManaged reports whether the process has to be run through Run: the service manager started it, and it has no standard error.
func IsManaged() bool { return !manager.Interactive() }

// Run runs work until the service manager ends its context, and waits for it.
func Run(ctx context.Context, name string, work func(context.Context) error) error {
	if !IsManaged() {
		return work(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s, err := manager.New(&program{ctx, stop, work, make(chan error, 1)}, &manager.Config{Name: name})
	if err != nil {
		return err
	}
	return s.Run()
}

type program struct {
	ctx   context.Context
	stop  context.CancelFunc
	work  func(context.Context) error
	ended chan error
}

func (p *program) Start(s manager.Service) error {
	go func() {
		err := p.work(p.ctx)
		if p.ctx.Err() != nil {
			p.ended <- err
			return
		}
		if events, unavailable := s.SystemLogger(nil); unavailable == nil {
			_ = events.Error("Waybill cannot go on: ", err)
		}
		// Windows restarts only a service that ends without saying that it has stopped.
		os.Exit(1)
	}()
	return nil
}

func (p *program) Stop(manager.Service) error {
	p.stop()
	return <-p.ended
}

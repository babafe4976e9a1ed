package main

import (
	"cmp"
	"fmt"

	"github.com/waybill/waybill/internal/service"
)

type serviceVerb struct {
	Name string `placeholder:"NAME" help:"The service's name; by default waybill- and the name of the app's folder."`

	Install   serviceInstallVerb   `cmd:"" help:"Have systemd or Windows start the app with the machine."`
	Uninstall serviceUninstallVerb `cmd:"" help:"Stop the service and remove it. The app's folder stays."`
	Start     serviceStartVerb     `cmd:"" help:"Start the service."`
	Stop      serviceStopVerb      `cmd:"" help:"Stop the service, once the work in hand is done."`
	Restart   serviceRestartVerb   `cmd:"" help:"Stop the service and start it."`
	Status    serviceStatusVerb    `cmd:"" help:"Say whether the service runs. The exit status is 3 if not."`
}

type (
	serviceUninstallVerb struct{}
	serviceStartVerb     struct{}
	serviceStopVerb      struct{}
	serviceRestartVerb   struct{}
	serviceStatusVerb    struct{}
)

func (v *serviceVerb) name(c *common) string { return cmp.Or(v.Name, service.NameFor(absolute(c.Dir))) }

// act does something to the service, and says what state that leaves it in.
func (v *serviceVerb) act(c *common, acts ...func(name string) error) (service.State, error) {
	for _, act := range acts {
		if err := act(v.name(c)); err != nil {
			return "", err
		}
	}
	state, err := service.Status(v.name(c))
	if err == nil {
		fmt.Printf("%s is %s.\n", v.name(c), state)
	}
	return state, err
}

func (serviceUninstallVerb) Run(c *common, s *serviceVerb) error {
	err := service.Uninstall(s.name(c))
	if err == nil {
		fmt.Printf("Removed %s. The app and its box are as they were.\n", s.name(c))
	}
	return err
}

func (serviceStartVerb) Run(c *common, s *serviceVerb) error {
	_, err := s.act(c, service.Start)
	return err
}

func (serviceStopVerb) Run(c *common, s *serviceVerb) error {
	_, err := s.act(c, service.Stop)
	return err
}

func (serviceRestartVerb) Run(c *common, s *serviceVerb) error {
	_, err := s.act(c, service.Stop, service.Start)
	return err
}

func (serviceStatusVerb) Run(c *common, s *serviceVerb) error {
	state, err := s.act(c)
	if err == nil && state != service.Running {
		return exitStatus(exitAttention)
	}
	return err
}

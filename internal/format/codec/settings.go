package codec

import (
	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/schema/validation"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are the keys that a format has under its own name on a port. They imply that format.
// Each method checks them against the app's files, and adds what is wrong to the problems of the place.
type Settings interface {
	ForReading(place Place) Reading
	ForWriting(place Place) Writing
}

// A Place is where Settings stand.
type Place struct {
	// Dir is the app's folder.
	Dir string
	// Encoding is the port's, if it states one.
	Encoding charset.Name
	Problems *setting.Problems
	// Compile, on a send port, checks an expression that the settings have.
	Compile func(source string) (Expression, error)
}

// An Expression gives a value for each message.
type Expression func(*message.Message) (message.Value, error)

// Reading is what a format makes of its Settings on a receive port. Any of it may be left out.
type Reading struct {
	// Split and PointMayGroup replace the format's own.
	Split         Splitter
	PointMayGroup func(*message.Document) bool
	// Prepare keeps with a raw document what it is to be read with.
	Prepare func(*message.Document)
	// SplitsByDefault says that a file may become several messages though the port does not set debatch.
	SplitsByDefault bool
	// WhyIndivisible refuses debatch: true, unless it is empty.
	WhyIndivisible string
	// Encoding holds where neither the port nor the file says.
	Encoding charset.Name
	// Schema describes the messages.
	Schema *validation.Set
	// Files are those that the settings name.
	Files []string
	// Summary changes with any setting that changes how a file is split. A digest of it is stored with a file that is
	// half unpacked, so it must not change for settings that have not.
	Summary string
}

// Writing is what a format makes of its Settings on a send port.
type Writing struct {
	Writer Writer
	// Encoding holds where the port does not say.
	Encoding charset.Name
	Files    []string
}

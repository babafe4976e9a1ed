package adapter

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// Traits are the facts about an adapter, and its optional abilities. An ability that it lacks is nil.
// Every adapter has a Simulation, a source a Pace, and a sender a BatchSize.
type Traits struct {
	// Places name what it reads or writes, alike for any two adapters of the same thing.
	Places []string
	// Address, in an adapter without Places, is what its port is recognised by under a new name. It may hold a secret.
	Address   string
	Guarantee Guarantee
	// Databases are those in which it needs objects or rights.
	Databases []DatabaseUse
	// Families are the tables whose rows it takes together with their children's.
	Families []Family
	// Shapes returns those of the rows that it publishes: one for each result set. It may return none.
	Shapes func(ctx context.Context) ([]*message.Shape, error)
	// Close ends a connection of its own.
	Close func()
	// Simulation is for `waybill test`, which refuses an app that has an adapter without one.
	Simulation func() Simulation

	// These are a source's.

	Pace Pace
	// Documents says that it brings raw documents, which its port's pipeline makes messages of, and not rows.
	Documents bool
	// Exclusive says that only one host can poll it at a time.
	Exclusive bool
	// Watermark is the column by which it finds the rows that have changed, if it marks none.
	Watermark string
	// Prepares says that it must see how its place stands at the start, and not only at a schedule's first run.
	Prepares bool
	// Selective says that it leaves some of its place alone, so sending there need not feed it.
	Selective bool
	// TakesFile reports whether it would take a file of that name.
	TakesFile func(name string) bool
	// CountReady says how much is waiting. It may return ErrCannotCount.
	CountReady func(ctx context.Context) (int64, error)
	// Strays counts the rows of at least that age that are working or await a retry, and are not known.
	// It makes them ready if release is set. It may return ErrNoWorkingState.
	Strays     func(ctx context.Context, known Known, age time.Duration, release bool) (int, error)
	WriteBack  WriteBackFunc
	Listener   *Listener
	Duplicates *Duplicates

	// These are a sender's.

	BatchSize int
	// Sifts says that it can find a batch's bad messages within one attempt: see SendAttempt.Sift.
	Sifts bool
	// Replies says that it may give replies, which are published as messages.
	Replies bool
	// Finishes says that it may settle an attempt by doing what is left of it, however long that takes.
	Finishes bool
	// WritesRows says that it takes a message's fields, and not the message as a document. So a port's batch reaches it
	// as its members. SendsBodyToo says that it needs both.
	WritesRows, SendsBodyToo bool
	// AppendsToFiles says that it adds to files, which only one host can do at a time.
	AppendsToFiles bool
	// ExampleFile is a name such as it gives its files, if one can be told beforehand.
	ExampleFile string
	// Reaches reports whether all that it sends goes to that listener.
	Reaches func(Listener) bool
	// Preview warns of what would happen to messages with these fields.
	Preview func(ctx context.Context, fields []string) []string
	Load    *Load
	// Keys is for one whose messages can change what others have written. Overwrites is for such a one that cannot tell
	// which do, so that no message may pass another that is blocked.
	Keys       *Keys
	Overwrites bool
}

var (
	// ErrCannotCount is CountReady's answer if only a poll could tell.
	ErrCannotCount = errors.New("only a poll could tell")
	// ErrNoWorkingState is the answer of Strays if rows go straight from ready to done.
	ErrNoWorkingState = errors.New("the port's rows have no working state, so none can be left in it")
)

// A Guarantee is what an adapter promises of work that a crash or a lost answer cuts short, so long as its evidence is
// left alone. The package adaptertest holds it to that.
type Guarantee int

// The guarantees.
const (
	// AtLeastOnce may repeat the work. A sender gives the repeat the id that it had before, and a source recognises one
	// by its entry's Fingerprint, if it has one.
	AtLeastOnce Guarantee = iota
	// ExactlyOnce finds out whether the work took effect.
	ExactlyOnce
	// OnceOrInDoubt may have no way to find out. It then repeats nothing, and leaves the decision to an operator.
	OnceOrInDoubt
)

// A DatabaseUse is what an adapter needs in one database.
type DatabaseUse struct {
	DB *database.DB
	// Advice is SQL that a DBA may want to run, with remarks as comments.
	Advice func() string
}

// A Family is a table with those of its children, as the settings name them.
type Family struct {
	Table string
	// ResultSet, in place of Table, is the number of one of a query's.
	ResultSet *int
	// Each says which part of a document a child's rows are, if they are a list.
	Each     string
	Children []Family
}

// Pace is how long a source waits between polls.
type Pace struct {
	Empty, Found time.Duration // after a poll that found nothing, and after one that did
	// Export is set if a poll may leave its rows where they are, and names the poll. Such rows are published only once
	// in Empty, whatever restarts there are. Plain says that it certainly leaves them.
	Export string
	Plain  bool
}

// PollsAgainAtOnce reports whether a poll that has found something is followed by another, until all is taken.
func (p Pace) PollsAgainAtOnce() bool { return p.Export == "" && p.Found == 0 }

// A Listener is the ability of a source that is pushed to. It stores each document as it comes, wakes its port, and
// hands the document to the next Poll.
type Listener struct {
	// Address and Path say where clients find it, if it serves them on this machine.
	Address, Path string
	// Listen starts to take documents, until stop is called. It is not called in a drain.
	Listen func(ListenEnv) (stop func(), err error)
	// TurnAway refuses, for that reason, the documents that no Poll has taken and all that follow.
	// With "" it takes them again.
	TurnAway func(reason string)
}

// ListenEnv is what a Listener may ask of the host between polls.
type ListenEnv struct {
	Store StoreFunc
	// Wake asks for a Poll.
	Wake func()
}

// Duplicates is the ability of a source to suspend content that it has had before.
// It knows content by its SHA-256, in hex.
type Duplicates struct {
	Suspends bool
	// SuspendByDefault turns that on, unless the port's settings say otherwise.
	SuspendByDefault func()
}

// Load is the ability of a sender to take each message as a whole dataset.
type Load struct {
	// Appends says that a dataset which came twice would be stored twice; Replaces, that each removes all before it.
	Appends, Replaces bool
	// CommitsInTurn says that it loads several databases, so that a dataset can be left in only some of them.
	CommitsInTurn bool
	// WaitFor names another port that loads one of its tables.
	WaitFor func(port string)
}

// Keys is the ability of a sender to say which rows a message writes to. Messages that share one then keep their order.
type Keys struct {
	// Of leaves out the keys that it cannot work out.
	Of func(*message.Message) []message.TargetKey
	// Replaces says that a message gives its rows all new values, so that one which has been passed is outdated.
	Replaces bool
}

// SharesPlace reports whether two adapters read or write the same thing.
func (t Traits) SharesPlace(other Traits) bool {
	return slices.ContainsFunc(t.Places, func(own string) bool {
		return slices.ContainsFunc(other.Places, func(place string) bool { return IsSamePlace(own, place) })
	})
}

// Feeds reports whether all that a sender with these traits sends would come in at that source.
func (t Traits) Feeds(source Traits) bool {
	if t.Reaches != nil && source.Listener != nil {
		return t.Reaches(*source.Listener)
	}
	isPassedOver := t.ExampleFile != "" && source.TakesFile != nil && !source.TakesFile(t.ExampleFile)
	return t.SharesPlace(source) && !source.Selective && !isPassedOver
}

// IsSamePlace compares two of Traits.Places. Folders on Windows' volumes have no letter case.
func IsSamePlace(a, b string) bool {
	return a == b || (filepath.VolumeName(a) != "" && strings.EqualFold(a, b))
}

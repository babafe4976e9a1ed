package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/fence"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/watchdog"
)

// A placer puts each staged file in its place.
type placer struct {
	*staging
	// recovering says that this follows a crash or doubt, so that some may be there already.
	recovering bool
}

func (p placer) placeAll(ctx context.Context, messages int) ([]adapter.Result, error) {
	refusal, doubt := p.sentinel().begin()
	if doubt != nil {
		return nil, doubt
	}
	if refusal != nil {
		return slices.Repeat([]adapter.Result{{Err: refusal}}, messages), nil
	}
	placed := make([]error, len(p.Files))
	halted := false
	doubt = forEach(0, len(p.Files), p.together(), func(i int) (doubt error) {
		if placed[i], doubt = p.place(ctx, i, halted); doubt != nil {
			return doubt
		}
		if p.Ordered && placed[i] != nil {
			halted = true
		}
		watchdog.Of(ctx).Beat()
		failpoint.Reached("file.placed")
		return nil
	})
	if doubt != nil {
		return nil, doubt
	}
	results := make([]adapter.Result, messages)
	folders := map[string]bool{p.folder(): true}
	for i, file := range p.Files {
		result := adapter.Result{Where: "to " + p.site.Name(p.target(i)), Err: placed[i]}
		if result.Err == nil {
			folders[parentOf(p.target(i))] = true
		}
		for _, run := range file.Messages {
			for n := range run.Count {
				results[run.First+n] = result
			}
		}
	}
	if err := p.syncAll(slices.Collect(maps.Keys(folders))); err != nil {
		return nil, err
	}
	return results, failpoint.Committed("file.committed")
}

// syncAll lets a disk do them in one go.
func (p placer) syncAll(folders []string) error {
	return forEach(0, len(folders), atOnce, func(i int) error {
		if err := p.files.SyncFolder(folders[i]); !isMissing(err) { // its reader may have taken it
			return err
		}
		return nil
	})
}

// together is 1 unless the files go to a server, and their order makes no difference.
func (p placer) together() int {
	if p.Ordered || p.recovering || p.Exists == "append" || !p.files.MayBeMailbox() {
		return 1
	}
	names := map[string]bool{}
	for _, file := range p.Files {
		name := strings.ToUpper(path.Clean(file.Name))
		if names[name] {
			return 1
		}
		names[name] = true
	}
	return atOnce
}

// place returns a refusal unless the file is delivered. Once halted, it only finds out whether that has happened.
func (p placer) place(ctx context.Context, i int, halted bool) (refusal, doubt error) {
	sentinel := p.sentinel()
	switch gone, err := sentinel.isGone(p.temporary(i), sentinel.begun); {
	case gone && p.recovering:
		return nil, nil
	case gone:
		return message.InDoubt.Errorf("another program took or removed %s before it was renamed; "+
			"have it leave hidden files alone", p.temporary(i)), nil
	case err != nil:
		return nil, err
	case halted:
		return adapter.ErrNotCommitted, nil
	case p.Files[i].Onto != nil:
		return p.appendStaged(ctx, i)
	}
	return p.renameStaged(ctx, i)
}

// renameStaged returns a refusal if the file is certainly not delivered, and doubt if that is not certain.
func (p placer) renameStaged(ctx context.Context, i int) (refusal, doubt error) {
	if err := fence.Check(ctx); err != nil {
		return nil, err
	}
	rename, target := p.files.Rename, p.target(i)
	if p.Exists == "overwrite" {
		rename = p.files.Replace
	}
	var err error
	if parentOf(target) != p.dir {
		err = makeFolders(p.files, parentOf(target))
	}
	if err == nil {
		err = rename(p.temporary(i), target)
	}
	if err == nil {
		return nil, nil
	}
	// Over a network, a rename can take effect and still report an error.
	if _, statErr := p.files.Stat(p.temporary(i)); statErr != nil {
		return nil, err
	}
	switch {
	case errors.Is(err, fs.ErrExist) && p.Exists == "append" && stateOf(p.files, target) != nil:
		return message.Contended.Mark(err), nil
	case errors.Is(err, fs.ErrExist):
		return existsAlready(target), nil
	case p.files.IsOutage(err):
		return message.Unreachable.Mark(err), nil
	}
	if p.Subfolder && p.files.MayBeMailbox() {
		err = fmt.Errorf("%w; if the server moves no file between folders, set temporary: beside", err)
	}
	return fmt.Errorf("cannot write %s: %w", target, err), nil
}

func existsAlready(target string) error {
	return fmt.Errorf("%s exists already; remove it, give each message its own name, or set exists", target)
}

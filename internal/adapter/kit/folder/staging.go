package folder

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A note is all that settling and cleaning up need, whatever has become of the settings.
type note struct {
	Dir      string       `json:"dir"` // as written, so that an app can be moved
	Location Location     `json:"locus,omitzero"`
	Exists   string       `json:"exists"`
	Ordered  bool         `json:"ordered,omitempty"`
	Files    []stagedFile `json:"files"`
	// Direct says that there are no temporary files.
	Direct bool `json:"direct,omitempty"`
	// Subfolder says that the temporary files are in a work folder, and MarksBeginning that the sentinel is renamed.
	Subfolder      bool `json:"subfolder,omitempty"`
	MarksBeginning bool `json:"marks_beginning,omitempty"`
}

type stagedFile struct {
	Name     string `json:"name"`
	Messages places `json:"messages"`
	// Onto is the file that this one is to be appended to, if there was one.
	Onto *fileState `json:"onto,omitempty"`

	pieces  []piece
	encoder pipeline.Encoder
}

// A piece is a message of a file. Text, unless it is nil, is what is written of it at that position.
type piece struct {
	message *message.Message
	text    []byte
	at      codec.Position
}

// A staging is one attempt's files.
type staging struct {
	note
	site    Site
	files   Files
	dir     string
	attempt string
	// appended has the places of the files that messages can be added to, by their names in upper case.
	appended map[string]int
}

// placeOf returns that of the file which a message of that name is added to, or -1 if it needs a new one.
func (s *staging) placeOf(name string) int {
	if place, found := s.appended[strings.ToUpper(name)]; found {
		return place
	}
	return -1
}

func (s *staging) addFile(file stagedFile) {
	if s.Exists == "append" {
		if s.appended == nil {
			s.appended = map[string]int{}
		}
		s.appended[strings.ToUpper(file.Name)] = len(s.Files)
	}
	s.Files = append(s.Files, file)
}

// add leaves the file as it was if the message is refused.
func (s *staging) add(file *stagedFile, spool *pipeline.Spool, m *message.Message) (err error) {
	encoder := &file.encoder
	if s.Exists == "append" && encoder.ReadsOnto(m) {
		onto, err := s.encoderOnto(file.Name, file.encoder, m)
		if err != nil {
			return err
		}
		encoder = &onto
	}
	added := piece{message: m, at: s.position(len(file.pieces) == 0)}
	added.text, err = spool.Add(encoder, m, added.at)
	if err == nil && added.text == nil && s.Direct { // where a half-written file could not be taken back
		_, err = encoder.Size(m, added.at)
	}
	if err != nil {
		return err
	}
	if file.pieces = append(file.pieces, added); encoder != &file.encoder {
		file.encoder = *encoder
	}
	return nil
}

// folder is where the temporary files are.
func (s *staging) folder() string {
	if s.Subfolder {
		return workFolder(s.dir, s.attempt)
	}
	return s.dir
}

func (s *staging) temporary(i int) string {
	return within(s.folder(), "."+s.attempt+"-"+strconv.Itoa(i)+".tmp")
}

func (s *staging) target(i int) string {
	return within(s.dir, s.Files[i].Name)
}

func (s *staging) position(startsFile bool) codec.Position {
	switch {
	case s.Exists != "append":
		return codec.Alone
	case startsFile:
		return codec.First
	}
	return codec.Later
}

func (s *staging) write() (err error) {
	if s.Subfolder {
		if s.Subfolder, err = makeWorkFolder(s.files, s.folder()); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	group.Go(func() error { return s.files.Create(s.sentinel().waiting, func(io.Writer) error { return nil }) })
	for i := range s.Files {
		group.Go(func() error {
			if s.Exists == "append" {
				s.Files[i].Onto = stateOf(s.files, s.target(i))
			}
			return s.files.Create(s.temporary(i), func(w io.Writer) error { return s.fill(w, i) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := s.outwaitBlindSpots(); err != nil {
		return err
	}
	if s.Subfolder {
		group.Go(func() error { return s.files.SyncFolder(s.folder()) })
	}
	group.Go(func() error { return s.files.SyncFolder(s.dir) })
	return group.Wait()
}

func (s *staging) fill(w io.Writer, i int) error {
	file, encoder := s.Files[i], s.Files[i].encoder
	isNew := file.Onto == nil || file.Onto.Size == 0
	if !isNew && encoder.WritesLines(file.pieces[0].message) && !endsWith(s.files, s.target(i), file.Onto.Size,
		encoder.LineEnd()) {
		if _, err := io.WriteString(w, encoder.LineEnd()); err != nil {
			return err
		}
	}
	for n, piece := range file.pieces {
		var err error
		if at := s.position(isNew && n == 0); piece.text != nil && piece.at == at {
			_, err = w.Write(piece.text)
		} else {
			err = encoder.WriteOrReject(w, piece.message, at)
		}
		if err != nil {
			return err
		}
	}
	failpoint.Reached("file.written")
	return nil
}

// cleanUp removes the sentinel first, so that nobody takes what follows for deliveries. It waits for a share that is
// away only while the port still writes there.
func (s *staging) cleanUp(isCurrent bool) (err error) {
	if s.Subfolder { // the first note cannot know whether it could be made
		if s.Subfolder, err = exists(s.files, s.folder()); err != nil {
			return err
		}
	}
	if !s.Subfolder && isCurrent {
		if err := checkMounted(s.site, s.files, s.Dir, s.Location); err != nil {
			return err
		}
	}
	for _, path := range []string{s.sentinel().waiting, s.sentinel().begun} {
		if err := removeIfThere(s.files, path); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range s.Files {
		group.Go(func() error { return removeIfThere(s.files, s.temporary(i)) })
	}
	defer failpoint.Reached("file.cleaned")
	if err := group.Wait(); err != nil || !s.Subfolder {
		return err
	}
	return removeWorkFolder(s.files, s.folder())
}

func (s *staging) sentinel() sentinel {
	waiting := within(s.folder(), "."+s.attempt+".tmp")
	if !s.MarksBeginning {
		return sentinel{s, waiting, waiting}
	}
	return sentinel{s, waiting, within(s.folder(), "."+s.attempt+"-begun.tmp")}
}

// encoderOnto lets the encoder look at the start of the file that the message is to be appended to.
func (s *staging) encoderOnto(name string, encoder pipeline.Encoder, m *message.Message) (pipeline.Encoder, error) {
	var file File
	encoder, err := encoder.Onto(func() (io.Reader, error) {
		opened, err := s.files.Open(within(s.dir, name))
		if isMissing(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		file = opened
		return file, nil
	}, m)
	if file != nil {
		_ = file.Close() // it was only read
	}
	if err != nil && message.FailureOf(err) == message.Failed && s.files.IsOutage(err) {
		err = message.Unreachable.Mark(err)
	}
	return encoder, err
}

// outwaitBlindSpots lets the site's clock pass the time of each file that is to be appended to. Otherwise one that
// was appended to and then emptied by its reader could look untouched after a crash, and get the same again.
func (s *staging) outwaitBlindSpots() error {
	isCoarse := func(f stagedFile) bool { return f.Onto != nil && f.Onto.blindSpot() > 0 }
	if !slices.ContainsFunc(s.Files, isCoarse) {
		return nil
	}
	created, err := s.files.Stat(s.sentinel().waiting)
	if err != nil {
		return err
	}
	var wait time.Duration
	for _, file := range s.Files {
		if isCoarse(file) && file.Onto.Modified >= stateFrom(created).Modified {
			wait = file.Onto.blindSpot()
		}
	}
	time.Sleep(wait)
	return nil
}

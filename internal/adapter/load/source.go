package load

import (
	"fmt"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// A source is a message that gives a dataset records. Each member of a batch is one, and is read as it would be alone.
type source struct {
	*message.Message
	path *xpath.Expr
	// member is its id, if it is one of a batch.
	member string
	// ownNotation is nil if its text is read as the dataset's is.
	ownNotation *message.Notation
}

// sourcesOf is for a message that has the notation which the settings give it.
func sourcesOf(m *message.Message, settings *Settings) []*source {
	var path *xpath.Expr
	if settings.Records != nil {
		path = settings.Records.Expr
	}
	if len(m.Members) == 0 {
		return []*source{{Message: m, path: path}}
	}
	sources := make([]*source, len(m.Members))
	for i, member := range m.Members {
		s := &source{Message: new(*member), path: path, member: member.ID.String()}
		s.Notation, s.Now, s.Warn = settings.Over(member.Notation), m.Now, m.Warn
		if member.Notation.Provenance != m.Members[0].Notation.Provenance {
			s.ownNotation = &s.Notation
		}
		sources[i] = s
	}
	return sources
}

func (s *source) size() int64 {
	if document, ok := s.Body.(*message.Document); ok {
		return document.Size
	}
	return int64(message.EntryOf(s.Body).Size())
}

func (s *source) isTable() bool {
	document, isDocument := s.Body.(*message.Document)
	return isDocument && format.IsTable(document)
}

func (s *source) mayBeOneRecord() bool {
	document, isDocument := s.Body.(*message.Document)
	return s.path == nil && isDocument && document.Format == message.XML
}

// blame has an error say which member of a batch it is about.
func (s *source) blame(err error) error {
	if err == nil || s.member == "" {
		return err
	}
	return fmt.Errorf("message %s: %w", s.member, err)
}

package xlsx

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A workbook has all that the cells of its sheets refer to.
type workbook struct {
	archive *archive
	sheets  []sheet
	styles  []style
	shared  *sharedSlot
	// from1904 says that its days are counted as on early Macintoshes.
	from1904 bool
	// uncalculated says that a program has saved it which leaves formulas for Excel to work out.
	uncalculated bool
}

// A sheet is one that has cells, and so no chart.
type sheet struct {
	name, part string
	isHidden   bool
}

// An index is a workbook's main part.
type index struct {
	Properties struct {
		From1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Calculation struct {
		IsDue bool `xml:"fullCalcOnLoad,attr"`
	} `xml:"calcPr"`
	Sheets []struct {
		Name  string `xml:"name,attr"`
		State string `xml:"state,attr"`
		Link  string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

func openWorkbook(document *message.Document) (*workbook, error) {
	a, err := openArchive(document)
	if err != nil {
		return nil, err
	}
	main, err := mainPartOf(a)
	if err != nil {
		return nil, err
	}
	contents, err := decode[index](a, main)
	if err != nil {
		return nil, err
	}
	links, err := a.linksOf(main)
	if err != nil {
		return nil, err
	}
	w := &workbook{
		archive: a, shared: new(sharedSlot),
		from1904: contents.Properties.From1904, uncalculated: contents.Calculation.IsDue,
	}
	byID := map[string]link{}
	for _, l := range links {
		byID[l.ID] = l
	}
	for _, listed := range contents.Sheets[:min(len(contents.Sheets), maxParts)] {
		l, found := byID[listed.Link]
		if !found {
			return nil, damaged(main, errors.New("one of its sheets is missing"))
		}
		if l.Kind == "worksheet" {
			w.sheets = append(w.sheets, sheet{listed.Name, l.Part, listed.State != "" && listed.State != "visible"})
		}
	}
	if part := partOfKind(links, "styles"); part != "" {
		w.styles, err = readStyles(a, part)
	}
	if part := partOfKind(links, "sharedStrings"); part != "" && err == nil {
		w.shared, err = loadSharedStrings(a, part)
	}
	return w, err
}

func mainPartOf(a *archive) (string, error) {
	var links []link
	var err error
	if a.parts["_rels/.rels"] != nil {
		links, err = a.linksOf("")
	}
	main := partOfKind(links, "officeDocument")
	switch {
	case err != nil:
		return "", err
	case path.Ext(main) == ".bin":
		return "", message.Rejected.Errorf("it is in Excel's binary format, .xlsb, which Waybill does not read; " +
			"have it saved as .xlsx")
	case main == "":
		return "", message.Rejected.Errorf("it is a zip archive, but no .xlsx workbook; " +
			"have it saved as one or, if it holds one, set decode: zip")
	}
	return main, nil
}

func partOfKind(links []link, kind string) string {
	if i := slices.IndexFunc(links, func(l link) bool { return l.Kind == kind }); i >= 0 {
		return links[i].Part
	}
	return ""
}

// choose returns the sheet of that name or, for "", the only one that a person would see anything on.
func (w *workbook) choose(name string) (sheet, error) {
	if name != "" {
		i := slices.IndexFunc(w.sheets, func(s sheet) bool {
			return strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name))
		})
		if i < 0 {
			return sheet{}, message.Rejected.Errorf("it has no sheet %q, only %s; correct xlsx.sheet%s",
				name, listOf(w.sheets), setting.Suggest(name, namesOf(w.sheets)))
		}
		return w.sheets[i], nil
	}
	used, err := w.inUse()
	switch {
	case err != nil:
		return sheet{}, err
	case len(used) == 0 && slices.ContainsFunc(w.sheets, func(s sheet) bool { return s.isHidden }):
		return sheet{}, message.Rejected.Errorf("its visible sheets are empty; to read a hidden one, " +
			"name it in xlsx.sheet")
	case len(used) == 0:
		return sheet{}, errEmpty
	case len(used) > 1:
		return sheet{}, message.Rejected.Errorf("it has several sheets, %s; name the one to read in xlsx.sheet",
			listOf(used))
	}
	return used[0], nil
}

var errEmpty = message.Rejected.Errorf("it is empty")

// inUse returns the sheets that are visible and not empty, as far as an error would list them.
func (w *workbook) inUse() (used []sheet, _ error) {
	seen := map[string]bool{}
	for _, s := range w.sheets {
		if s.isHidden || seen[keyOf(s.part)] || len(used) > mostListed {
			continue
		}
		seen[keyOf(s.part)] = true
		switch _, err := w.read(s, Settings{}, nil).next(); {
		case err == nil:
			used = append(used, s)
		case !isEnd(err):
			return nil, err
		}
	}
	return used, nil
}

const mostListed = 12

func namesOf(sheets []sheet) (names []string) {
	for _, s := range sheets {
		names = append(names, s.name)
	}
	return names
}

func listOf(sheets []sheet) string {
	var quoted []string
	for _, s := range sheets[:min(len(sheets), mostListed)] {
		quoted = append(quoted, strconv.Quote(s.name))
	}
	if len(sheets) > mostListed {
		quoted = append(quoted, "more")
	}
	return strings.Join(quoted, ", ")
}

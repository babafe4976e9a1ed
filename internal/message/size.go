package message

// Size is about how many bytes of text the entry holds in memory.
func (e Entry) Size() int {
	switch body := e.Body.(type) {
	case *Document:
		return e.Row.size() + len(body.Data)
	case Row:
		return e.Row.size() + body.size()
	case Rows:
		return e.Row.size() + sizeOfRows(body)
	}
	return e.Row.size()
}

func (r *Row) size() (size int) {
	for i := range r.Values {
		size += len(r.Values[i].Text) + 3
	}
	for _, children := range r.Children {
		size += sizeOfRows(children)
	}
	return size
}

func sizeOfRows(rows []Row) (size int) {
	for i := range rows {
		size += rows[i].size()
	}
	return size
}

// Overhead is about how many bytes one of some entries takes in memory besides its Size.
func Overhead(entries []Entry, i int) int {
	const perValue, perEntry, perDocument, perMap = 24, 136, 200, 340
	entry := &entries[i]
	bytes := perEntry + perValue*valuesIn(&entry.Row)
	if rows, many := entry.Body.(Rows); many {
		bytes += perValue * len(rows) * (2 + len(rows[0].Values))
	} else if entry.Body != nil {
		bytes += perDocument
	}
	if len(entry.Props) > 0 && (i == 0 || !isOneMap(entry.Props, entries[i-1].Props)) {
		bytes += perMap
	}
	return bytes
}

// valuesIn counts two more for the row itself.
func valuesIn(row *Row) int {
	count := 2 + len(row.Values)
	for _, children := range row.Children {
		for i := range children {
			count += valuesIn(&children[i])
		}
	}
	return count
}

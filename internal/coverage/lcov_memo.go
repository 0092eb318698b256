package coverage

// lcovMemo maps the text of a file's records to their points, so that a record
// which has been seen before is not parsed again. Runs of one program list
// records in one order, so the entry after the last one found is tried first.
type lcovMemo struct {
	entries []memoEntry
	keys    []byte // of the entries, one after another
	byKey   map[string]int32
	next    int32
	section int32 // counts the file's sections
}

type memoEntry struct {
	from, to int32 // in keys
	point    int32
	section  int32 // the last one that had the record
}

// expected returns the entry that should come next, and its key.
func (m *lcovMemo) expected() (*memoEntry, []byte) {
	if int(m.next) >= len(m.entries) {
		return nil, nil
	}
	e := &m.entries[m.next]
	return e, m.keys[e.from:e.to]
}

// find returns nil for a new key. An entry is valid until the next add.
func (m *lcovMemo) find(key []byte) *memoEntry {
	if e, expected := m.expected(); string(expected) == string(key) {
		m.next++
		return e
	}
	if m.byKey == nil {
		m.byKey = map[string]int32{}
	}
	i, known := m.byKey[string(key)]
	if !known {
		return nil
	}
	m.next = i + 1
	return &m.entries[i]
}

// add is for a key that find did not know.
func (m *lcovMemo) add(key []byte, point int) *memoEntry {
	m.byKey[string(key)] = int32(len(m.entries))
	m.entries = append(m.entries, memoEntry{from: int32(len(m.keys)), to: int32(len(m.keys) + len(key)), point: int32(point)})
	m.keys = append(m.keys, key...)
	m.next = int32(len(m.entries))
	return &m.entries[m.next-1]
}

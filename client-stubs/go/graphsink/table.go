package graphsink

// ref numbers a table's items from 1, in the order that they were added. 0 is none.
type ref uint32

// table is a hash set that only grows. Unlike a map, it has no allocation for each item, grows
// without reading any key again, and can be scanned in pieces while it grows.
type table[T any] struct {
	pages []page[T]
	// Open addressing, at most half full. The length is a power of two.
	slots []slot
	count ref
	// Keeps the compiler from dropping warm's loads.
	warmed byte
}

type slot struct {
	hash uint32
	ref  ref
}

func (t *table[T]) locate(r ref) (*page[T], *item[T]) {
	p := &t.pages[(r-1)/pageItems]
	return p, &p.items[(r-1)%pageItems]
}

// at gives an item's value, which never moves.
func (t *table[T]) at(r ref) *T {
	_, it := t.locate(r)
	return &it.value
}

func (t *table[T]) hasID(r ref, id string) bool {
	p, it := t.locate(r)
	return string(p.id(it)) == id
}

func (t *table[T]) id(r ref) string {
	p, it := t.locate(r)
	return string(p.id(it))
}

func (t *table[T]) properties(r ref) Properties {
	p, it := t.locate(r)
	return Properties(p.properties(it))
}

// write takes the id that the item was added with.
func (t *table[T]) write(r ref, id, properties string) {
	p, it := t.locate(r)
	p.write(it, id, properties)
}

func (t *table[T]) find(hash uint32, matches func(ref) bool) ref {
	if t.count == 0 {
		return 0
	}
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := t.slots[i]; s.ref == 0 || s.hash == hash && matches(s.ref) {
			return s.ref
		}
	}
}

// warm brings into the cache what finding each hash will read: its slot, its item, and the item's
// id. A lookup waits for those three in turn, where these loops wait for many at once.
func (t *table[T]) warm(hashes []uint32) {
	if t.count == 0 {
		return
	}
	var sum byte
	for _, hash := range hashes {
		sum += byte(t.slots[hash&uint32(len(t.slots)-1)].ref)
	}
	items := make([]ref, 0, len(hashes))
	for _, hash := range hashes {
		if r := t.find(hash, func(ref) bool { return true }); r != 0 {
			items = append(items, r)
		}
	}
	for _, r := range items {
		if p, it := t.locate(r); it.length > 0 {
			sum += p.text[it.start] + p.text[it.start+int(it.length)-1]
		}
	}
	t.warmed = sum
}

// add takes an item that find did not find.
func (t *table[T]) add(hash uint32, id, properties string, value T) ref {
	if int(t.count)*2 >= len(t.slots) {
		old := t.slots
		t.slots = make([]slot, max(16, 2*len(old)))
		for _, s := range old {
			if s.ref != 0 {
				t.place(s)
			}
		}
	}
	if t.count%pageItems == 0 {
		t.pages = append(t.pages, page[T]{items: new([pageItems]item[T])})
	}
	t.count++
	*t.at(t.count) = value
	t.write(t.count, id, properties)
	t.place(slot{hash, t.count})
	return t.count
}

func (t *table[T]) place(s slot) {
	mask := uint32(len(t.slots) - 1)
	i := s.hash & mask
	for t.slots[i].ref != 0 {
		i = (i + 1) & mask
	}
	t.slots[i] = s
}

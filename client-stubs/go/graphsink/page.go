package graphsink

const pageItems = 1024

// page holds items and their texts with no pointer to any of them. Were each id and each properties
// a string, the collector would spend longer on a large graph than the graph does.
type page[T any] struct {
	items *[pageItems]item[T]
	// Each item's id and then its properties, with gaps where a text has moved or shrunk.
	text []byte
	live int // What text would take without the gaps.
}

// item is a value that has an id and properties. T must have no pointer.
type item[T any] struct {
	start         int
	idEnd, length uint32
	value         T
}

// room has some slack, so that a counter which gains a digit seldom moves its text.
func room(length uint32) int { return int(length+7) &^ 7 }

// id and properties are good until the page next changes.
func (p *page[T]) id(it *item[T]) []byte { return p.text[it.start:][:it.idEnd] }

func (p *page[T]) properties(it *item[T]) []byte { return p.text[it.start:][it.idEnd:it.length] }

// write takes a new item, or one that has this id.
func (p *page[T]) write(it *item[T], id, properties string) {
	length := uint32(len(id) + len(properties))
	had, needs := room(it.length), room(length)
	p.live += needs - had
	if needs > had {
		it.length = 0
		if len(p.text)+needs > cap(p.text) {
			p.repack()
		}
		it.start = len(p.text)
		p.text = p.text[:it.start+needs]
	}
	it.idEnd, it.length = uint32(len(id)), length
	copy(p.text[it.start:], id)
	copy(p.text[it.start+len(id):], properties)
	if p.live < cap(p.text)/4 {
		p.repack()
	}
}

// repack closes the gaps and leaves room to grow. It moves one page's texts, never the graph's.
func (p *page[T]) repack() {
	old := p.text
	p.text = make([]byte, 0, p.live+p.live/2)
	for i := range p.items {
		if it := &p.items[i]; it.length > 0 {
			text := old[it.start:][:room(it.length)]
			it.start = len(p.text)
			p.text = append(p.text, text...)
		} else {
			it.start = 0
		}
	}
}

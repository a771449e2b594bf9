package values

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Decode passes each property to yield until that returns false. It reads text that the sidecar
// has checked, so it is no validator. encoding/json is several times slower, and would round
// integers through a float64.
func Decode(text string, yield func(name string, value any) bool) error {
	if text == "" {
		return nil
	}
	s := scanner{rest: text}
	s.expect('{')
	for more := !s.take('}'); more; more = s.more('}') {
		name := s.string()
		s.expect(':')
		value := s.value()
		if s.failed || !yield(name, value) {
			break
		}
	}
	if s.failed {
		return fmt.Errorf("the properties are not a flat JSON object: %.100q", text)
	}
	return nil
}

// Once a scanner has failed it has nothing left, so every loop ends.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) require(ok bool) {
	if !ok {
		*s = scanner{failed: true}
	}
}

// peek skips white space, and gives 0 at the end.
func (s *scanner) peek() byte {
	for ; s.rest != ""; s.rest = s.rest[1:] {
		if s.rest[0] > ' ' {
			return s.rest[0]
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) { s.require(s.take(c)) }

func (s *scanner) more(closer byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(closer)
	return false
}

func (s *scanner) value() any {
	array := s.take('[')
	switch c := s.peek(); {
	case c == '"':
		return read(s, array, s.string)
	case c == 't' || c == 'f':
		return read(s, array, s.bool)
	case strings.ContainsAny(s.rest[:s.tokenLength()], ".eE"):
		return read(s, array, s.float)
	}
	return read(s, array, s.integer)
}

func read[T any](s *scanner, array bool, scalar func() T) any {
	if !array {
		return scalar()
	}
	var items []T
	for more := true; more; more = s.more(']') {
		items = append(items, scalar())
	}
	return items
}

func (s *scanner) string() string {
	s.require(s.peek() == '"')
	escaped := false
	for i := 1; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			quoted := s.rest[:i+1]
			s.rest = s.rest[i+1:]
			if !escaped {
				return quoted[1:i]
			}
			var text string
			s.require(json.Unmarshal([]byte(quoted), &text) == nil)
			return text
		}
	}
	s.require(false)
	return ""
}

func (s *scanner) tokenLength() int {
	for i := range len(s.rest) {
		if c := s.rest[i]; c <= ' ' || c == ',' || c == ']' || c == '}' {
			return i
		}
	}
	return len(s.rest)
}

func (s *scanner) token() string {
	s.peek()
	token := s.rest[:s.tokenLength()]
	s.rest = s.rest[len(token):]
	return token
}

func (s *scanner) bool() bool {
	token := s.token()
	s.require(token == "true" || token == "false")
	return token == "true"
}

func (s *scanner) integer() int64 {
	n, err := strconv.ParseInt(s.token(), 10, 64)
	s.require(err == nil)
	return n
}

func (s *scanner) float() float64 {
	f, err := strconv.ParseFloat(s.token(), 64)
	s.require(err == nil)
	return f
}

package items

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func encode(t *testing.T, text string) []byte {
	var item Item
	if err := protojson.Unmarshal([]byte(text), &item); err != nil {
		t.Fatal(err)
	}
	message, err := proto.Marshal(&item)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func TestAnItemBecomesAnEvent(t *testing.T) {
	got, err := ToJSON(encode(t, `{"context":"a.b","type":"port","uniqueAttribute":"n",
		"attributes":{"values":{"n":1e7,"more":{"<":[1.5,null]}}},
		"metadata":{"backendName":"scan","timestamp":"2026-01-02T03:04:05.000000006Z"},
		"linkedItems":[
			{"context":"a.b","type":"file","uniqueAttributeValue":"/x"},
			{"context":"a.b","type":"file","uniqueAttributeValue":"/x"},
			{"type":"file","uniqueAttributeValue":"/y"}, {"context":"a","uniqueAttributeValue":"/y"}, {"context":"a","type":"file"}]}`))
	want := `{"id":"a.b/port/10000000","globalName":"a.b.port.10000000","context":"a.b","type":"port","value":"10000000",` +
		`"timestamp":"2026-01-02T03:04:05.000000006Z","backend":"scan","attributes":{"more":{"<":[1.5,null]},"n":10000000},` +
		`"references":[{"id":"a.b/file//x","globalName":"a.b.file./x","context":"a.b","type":"file","value":"/x"}]}`
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

// The bytes are spelled out, so that a wrong number in item.proto cannot cancel itself.
func TestTheFieldNumbers(t *testing.T) {
	got, err := ToJSON([]byte("\x0a\x01t\x12\x01u\x1a\x0c\x0a\x0a\x0a\x08\x0a\x01u\x12\x03\x1a\x01v" +
		"\x22\x07\x12\x01b\x22\x02\x08\x01\x2a\x01c\x82\x01\x01?\x8a\x01\x09\x0a\x01T\x12\x01V\x1a\x01C"))
	var e event
	if err != nil || json.Unmarshal(got, &e) != nil ||
		e.ID != "c/t/v" || e.Backend != "b" || e.Timestamp.Unix() != 1 || e.References[0].ID != "C/T/V" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDifferentItemsNeverShareAnID(t *testing.T) {
	parts := []string{"a", "a.a", "a/a", "a%2Fa", "a%252Fa", "/", "a/", "/a", "%", "."}
	seen := map[string]name{}
	for _, context := range parts {
		for _, kind := range parts {
			for _, value := range parts {
				n := nameOf(context, kind, value)
				if other, taken := seen[n.ID]; taken {
					t.Fatalf("%+v and %+v", n, other)
				}
				seen[n.ID] = n
			}
		}
	}
}

func TestWhatNamesNoItemIsRefused(t *testing.T) {
	named := encode(t, `{"context":"c","type":"t","uniqueAttribute":"u","attributes":{"values":{"u":true}}}`)
	for cause, message := range map[string][]byte{
		"not a protobuf item": []byte(`{"type":"t"}`),
		"UTF-8":               []byte("\x0a\x01\xff"),
		"lacks its context":   nil,
		`"u" is absent`:       encode(t, `{"context":"c","type":"t","uniqueAttribute":"u"}`),
		"not a scalar":        encode(t, `{"context":"c","type":"t","uniqueAttribute":"u","attributes":{"values":{"u":[1]}}}`),
		"timestamp":           append(named, "\x22\x08\x22\x06\x10\xff\xff\xff\xff\x07"...),
	} {
		if _, err := ToJSON(message); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

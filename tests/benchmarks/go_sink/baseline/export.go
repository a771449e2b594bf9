package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
)

// export writes the JSON Lines format of `graphsink export`.
func export(g *graph, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	encoder := json.NewEncoder(out)
	write := func(element string, k key, s state) error {
		if element == "node" && s.Labels == nil {
			s.Labels = []string{}
		}
		if s.Properties == nil {
			s.Properties = map[string]property{}
		}
		return encoder.Encode(struct {
			Element string `json:"element"`
			key
			state
		}{element, k, s})
	}
	for id, s := range g.nodes.all {
		if err := write("node", key{ID: id}, *s); err != nil {
			return err
		}
	}
	for k, s := range g.edges.all {
		if err := write("edge", k, *s); err != nil {
			return err
		}
	}
	return errors.Join(out.Flush(), file.Close())
}

func (p property) MarshalJSON() ([]byte, error) { return json.Marshal(p.value) }

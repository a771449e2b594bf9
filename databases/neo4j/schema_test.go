package main

import "testing"

func TestCheckVersion(t *testing.T) {
	for agent, want := range map[string]bool{
		"Neo4j/5.26.0": true, "Neo4j/5.27-aura": true, "Neo4j/2025.01.0": true,
		"Neo4j/5.25.1": false, "Neo4j/5.3.0": false, "Neo4j/4.44.0": false, "Other/9.0": false, "": false,
	} {
		if err := checkVersion(agent); (err == nil) != want {
			t.Errorf("%q: %v", agent, err)
		}
	}
}

func TestOnlyIdentifiersAreQuoted(t *testing.T) {
	for name, want := range map[string]string{
		"MATCH": "`MATCH`", "_a1": "`_a1`", "": "", "a`b": "", `a\u0060b`: "", "a\n": "", "1a": "",
	} {
		if got, ok := quoted(name); got != want || ok != (want != "") {
			t.Errorf("%q gave %q, %v", name, got, ok)
		}
	}
}

"""Prints a seeded history as the ankka package writes it: a JSON list of [key, value] pairs."""

import json
import random

from ankka.graph import CODEC, Graph

graph = Graph()
chance = random.Random(4)
values = [2**63 - 1, -(2**53) - 1, 2.0, 0.1, 1e-7, True, 'ž"\n😀', [1, 2], [0.5], ["a"], [False]]

elements = []
for version in range(2**53, 2**53 + 600):
    start, end = (f"cart:ž{chance.randrange(25)}" for _ in range(2))
    properties = {name: chance.choice(values) for name in chance.sample(["a", "b c", "é"], 2)}
    edge = {"id": f"{start}>{end}", "type": "LINKS", "from_id": start, "to_id": end}
    labels = chance.sample(["Cart", "Open", "_x"], chance.randrange(3))
    choices = [
        graph.node(start, labels=labels, properties=properties, version=version),
        graph.edge(**edge, properties=properties, version=version),
        graph.tombstone_node(start, version=version),
        graph.tombstone_edge(**edge, version=version),
    ]
    elements += chance.choices(choices, [4, 4, 1, 1])
chance.shuffle(elements)
print(json.dumps([[element.key, CODEC.encode(element).decode()] for element in elements]))

# The events are those of `graphsink-nats --format items`.
rules:
  - topic: items
    # A newer item beats an older one, in whatever order they come.
    version: {timestamp: timestamp}
    nodes:
      item:
        id: "{id}"
        labels: Item
        properties: [globalName, context, type, value, timestamp, backend, attributes]
      # A mere reference never beats a complete item.
      linked:
        each: references
        id: "{id}"
        labels: Item
        properties: [globalName, context, type, value]
        if_missing: true
        optional: true
    edges:
      - {each: references, from: item, type: LINKS_TO, to: linked, optional: true}

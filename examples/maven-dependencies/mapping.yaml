rules:
  # A released artifact never changes, so one version does: a repeat ties, and is stale.
  - version: 1
    nodes:
      artifact:
        each: vertices
        # A vertex's id holds only within its message, so the node's is Maven's coordinates.
        ref: id
        id: "artifact:{groupId}:{artifactId}:{packaging|type}:{classifier|''}:{version}"
        labels: Artifact
        properties: [groupId, artifactId, version, {packaging: packaging|type}]
    edges:
      - each: edges
        from: artifact[source]
        type: DEPENDS_ON
        to: artifact[destination]
        properties: {scope: scope|relationType}

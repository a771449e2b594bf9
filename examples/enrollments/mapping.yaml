rules:
  # With no `topic`, the rule reads whichever topic or file the sink is given.
  - version: {timestamp: occurredAt, zone: UTC}
    nodes:
      enrollment:
        id: "enrollment:{studentId}/{courseCode}/{term}"
        labels: Enrollment
        properties: [studentId, courseCode, term, status, grade, occurredAt]
      student: {id: "student:{studentId}", labels: Student, properties: studentId, if_missing: true}
      course: {id: "course:{courseCode}", labels: Course, properties: courseCode, if_missing: true}
      term: {id: "term:{term}", labels: Term, properties: term, if_missing: true}
    edges:
      - {from: student, type: HAS_ENROLLMENT, to: enrollment, if_missing: true}
      - {from: enrollment, type: IN_COURSE, to: course, if_missing: true}
      - {from: enrollment, type: IN_TERM, to: term, if_missing: true}

#include "mapping/rule.h"

namespace graphsink::mapping {
namespace {

void Visit(const std::optional<Field>& field, const FieldVisitor& visit) {
  if (field) visit(*field);
}

void Visit(const std::vector<Field>& fields, const FieldVisitor& visit) {
  for (const Field& field : fields) visit(field);
}

void Visit(const std::vector<Condition>& conditions, const FieldVisitor& visit) {
  for (const Condition& condition : conditions) visit(condition.field);
}

void Visit(const Properties& properties, const FieldVisitor& visit) {
  for (const Properties::Chosen& chosen : properties.chosen) visit(chosen.field);
  Visit(properties.all_of, visit);
}

void VisitIdentity(const Node& node, const FieldVisitor& visit) {
  Visit(node.each, visit);
  Visit(node.when, visit);
  Visit(node.id.fields, visit);
  Visit(node.ref, visit);
}

void VisitIdentity(const Edge& edge, const FieldVisitor& visit) {
  Visit(edge.each, visit);
  Visit(edge.when, visit);
  Visit(edge.shape_fields, visit);
  for (const Endpoint* end : {&edge.from, &edge.to}) {
    if (end->id) Visit(end->id->fields, visit);
    Visit(end->ref, visit);
  }
  if (edge.key) Visit(edge.key->fields, visit);
}

}  // namespace

void ForEachIdentityField(const Rule& rule, const FieldVisitor& visit) {
  Visit(rule.when, visit);
  for (const Node& node : rule.nodes) {
    if (node.needed_to_retire) VisitIdentity(node, visit);
  }
  for (const Edge& edge : rule.edges) {
    if (edge.is_retired()) VisitIdentity(edge, visit);
  }
}

void ForEachField(const Rule& rule, const FieldVisitor& visit) {
  Visit(rule.when, visit);
  Visit(rule.required, visit);
  Visit(rule.version.field, visit);
  Visit(rule.delete_when, visit);
  Visit(rule.previous, visit);
  for (const Node& node : rule.nodes) {
    VisitIdentity(node, visit);
    Visit(node.shape_fields, visit);
    Visit(node.properties, visit);
  }
  for (const Edge& edge : rule.edges) {
    VisitIdentity(edge, visit);
    Visit(edge.properties, visit);
  }
}

}  // namespace graphsink::mapping

#include <algorithm>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "delta/printable.h"
#include "stores/remote_reader.h"
#include "tools/dot.h"
#include "tools/export.h"
#include "tools/show_status.h"

// The commands that talk to a running sidecar.
namespace graphsink::cli {
namespace {

template <typename Query>
struct Flags {
  rpc::Address address;
  Query query;

  [[nodiscard]] std::unique_ptr<GraphReader> Reader() const {
    return NewRemoteReader(address, "the sidecar");
  }
};

template <typename Query>
std::shared_ptr<Flags<Query>> NewFlags(CLI::App& app) {
  auto flags = std::make_shared<Flags<Query>>();
  AddSidecarAddress(app, flags->address);
  return flags;
}

CLI::Option* AddNames(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
                      const std::string& help) {
  const auto check = [](const std::string& name) {
    return IsIdentifier(name) ? "" : Quoted(name) + " is not an identifier";
  };
  return app.add_option(flag, names, help + "; may repeat")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(check);
}

void AddIncludeDeleted(CLI::App& app, bool& include_deleted) {
  app.add_flag("--include-deleted,--deleted", include_deleted,
               "Include deleted elements and their edges");
}

struct Lookup {
  std::vector<std::string> ids;
  bool edge = false;
  bool include_deleted = false;
};

// An argument is an id. If no element has it, it may be a record's key, as the status shows them.
absl::StatusOr<Elements> Find(GraphReader& reader, const Lookup& lookup, std::string_view id) {
  const auto get = [&](bool edge) {
    GetQuery query{.include_deleted = lookup.include_deleted};
    if (edge) {
      query.edges.push_back({.id = std::string(id)});
    } else {
      query.node_ids.emplace_back(id);
    }
    return reader.Get(query);
  };
  absl::StatusOr<Elements> found = get(lookup.edge);
  if (!found.ok() || !found->items().empty()) return found;
  if (absl::ConsumePrefix(&id, KeyPrefix(ElementKind::kEdge))) return get(true);
  if (!lookup.edge && absl::ConsumePrefix(&id, KeyPrefix(ElementKind::kNode))) return get(false);
  return found;
}

absl::Status Draw(GraphReader& reader, const std::string& id, const Elements& around) {
  const absl::StatusOr<Elements> start = reader.Get({.node_ids = {id}, .include_deleted = true});
  if (!start.ok()) return start.status();
  std::cout << DotOf(start->items().empty() ? Delta{.id = id} : start->items().front(), around);
  return absl::OkStatus();
}

}  // namespace

Action StatusCommand(CLI::App& app) {
  const auto flags = NewFlags<StatusView>(app);
  StatusView& view = flags->query;
  app.add_flag("--json", view.json, "Print the RPC's answer in protobuf's JSON form");
  app.add_flag("--watch", view.watch, "Keep showing it, with progress and the time left");
  AddDuration(
      app, "--interval", [&view](Duration interval) { view.interval = interval; },
      "How often --watch shows it [1s]");
  return [flags](const StoreCommand&) { return ShowStatus(flags->address, flags->query); };
}

Action GetCommand(CLI::App& app) {
  const auto flags = NewFlags<Lookup>(app);
  app.add_option("ID", flags->query.ids, "A node's id, or a key such as edge:ID")->required();
  app.add_flag("--edge", flags->query.edge, "The ids are edges'");
  AddIncludeDeleted(app, flags->query.include_deleted);

  return [flags](const StoreCommand&) {
    const std::unique_ptr<GraphReader> reader = flags->Reader();
    std::vector<std::string> missing;
    for (const std::string& id : flags->query.ids) {
      const absl::StatusOr<Elements> found = Find(*reader, flags->query, id);
      if (!found.ok()) return found.status();
      if (found->items().empty()) missing.push_back(Quoted(id));
      if (absl::Status status = WriteElements(*found, stdout); !status.ok()) return status;
    }
    if (missing.empty()) return absl::OkStatus();
    return absl::NotFoundError(absl::StrCat(
        "not found: ", absl::StrJoin(missing, ", "),
        flags->query.include_deleted ? "" : "; --include-deleted also finds what was deleted"));
  };
}

Action NeighborsCommand(CLI::App& app) {
  const auto flags = NewFlags<NeighborsQuery>(app);
  NeighborsQuery& query = flags->query;
  app.add_option("ID", query.node_id, "The node to start from")->required();
  const auto set_direction = [&query](const std::string& direction) {
    if (direction == "out") query.direction = Direction::kOut;
    if (direction == "in") query.direction = Direction::kIn;
  };
  app.add_option_function<std::string>("--direction", set_direction, "Which edges to follow [both]")
      ->check(CLI::IsMember({"out", "in", "both"}));
  AddNames(app, "--type", query.types, "Follow only edges of this type");
  app.add_option("--depth", query.depth, "How many edges away to go [1]")->check(UpTo(INT32_MAX));
  app.add_option("--limit", query.limit, "The most edges to print [1000]")->check(UpTo(INT32_MAX));
  AddIncludeDeleted(app, query.include_deleted);
  const CLI::Option* dot = app.add_flag("--dot", "Write Graphviz's DOT, to draw with `dot -Tsvg`");

  return [flags, dot](const StoreCommand&) {
    const std::unique_ptr<GraphReader> reader = flags->Reader();
    const absl::StatusOr<Neighborhood> found = reader->Neighbors(flags->query);
    if (!found.ok()) return found.status();
    absl::Status status = dot->count() > 0 ? Draw(*reader, flags->query.node_id, found->elements)
                                           : WriteElements(found->elements, stdout);
    if (found->truncated) {
      std::cerr << "graphsink: there are more than " << flags->query.limit
                << " edges; raise --limit to see the rest\n";
    }
    return status;
  };
}

Action ExportCommand(CLI::App& app) {
  struct Output {
    ScanQuery scan{.include_deleted = true};
    std::string path = "-";
  };
  const auto flags = NewFlags<Output>(app);
  ScanQuery& scan = flags->query.scan;
  app.add_option("PATH,-o,--output", flags->query.path, "Where to write; - is stdout [-]")
      ->type_name("PATH");
  AddNames(app, "--label", scan.labels, "Only nodes with this label");
  AddNames(app, "--type", scan.types, "Only edges of this type");
  app.add_flag_callback(
      "--live", [&scan] { scan.include_deleted = false; },
      "Leave out deleted elements and their edges");
  return [flags](const StoreCommand&) {
    return Export(*flags->Reader(), flags->query.scan, flags->query.path);
  };
}

}  // namespace graphsink::cli

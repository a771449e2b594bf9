#include "workloads.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace graphsink::bench {
namespace {

using absl::StrAppend;
using absl::StrCat;

struct Edge {
  std::string id;
  std::string type;
  std::string from;
  std::string to;
};

// No expression here draws twice, because compilers evaluate arguments in different orders.
class Generator {
 public:
  Generator(uint64_t deltas, uint64_t seed) : deltas_(deltas), random_(seed) {}

  // Half are carts and half are their lines, which lead to products that stay placeholders.
  Record Carts() {
    if (OneIn(2)) {
      const std::string id = CartId(Below(Nodes()));
      return NodeDelta(id, "Cart", CartProperties());
    }
    // Drawing from this many leaves three edges for every eight deltas.
    const Edge line = CartLine(Below(1 + deltas_ * 5 / 6), Nodes());
    return EdgeDelta(line, LineProperties());
  }

  // 5,000 carts with one line each, rewritten, deleted and revived.
  Record Hot() {
    constexpr uint64_t kCarts = 5000;
    const uint64_t number = Below(kCarts);
    const bool deleted = OneIn(kDeltasPerTombstone);
    if (OneIn(2)) {
      const std::string id = CartId(number);
      return deleted ? NodeTombstone(id) : NodeDelta(id, "Cart", CartProperties());
    }
    Edge line = CartLine(number, kCarts);
    line.to = CartId((number + 1) % kCarts);  // A product would be one more element.
    return deleted ? EdgeTombstone(line) : EdgeDelta(line, LineProperties());
  }

  // A quarter are nodes. Both ends of an edge favour the same few hubs.
  Record Hubs() {
    constexpr uint64_t kKinds = 40;
    const bool deleted = OneIn(kDeltasPerTombstone);
    if (OneIn(4)) {
      const uint64_t node = Below(Nodes());
      const std::string id = StrCat("site:", node);
      return deleted ? NodeTombstone(id)
                     : NodeDelta(id, StrCat("Label", node % kKinds), CartProperties());
    }
    const uint64_t from = PowerLawBelow(Nodes());
    const uint64_t to = PowerLawBelow(Nodes());
    const uint64_t type = Below(kKinds);
    const Edge link{.id = StrCat("link:", type, ":", from, ":", to),
                    .type = StrCat("TYPE_", type),
                    .from = StrCat("site:", from),
                    .to = StrCat("site:", to)};
    return deleted ? EdgeTombstone(link) : EdgeDelta(link, LineProperties());
  }

  // Events for examples/enrollments/mapping.yaml, a few for each enrollment, out of order.
  Record Enrollments() {
    constexpr uint64_t kCoursesAStudent = 10;
    constexpr uint64_t kYearMs = uint64_t{365} * 86'400'000;
    constexpr auto kStates = std::to_array({"ENROLLED", "WAITLISTED", "DROPPED", "COMPLETED"});
    const uint64_t number = Below(1 + deltas_ / 2);
    const std::string student = StrCat("s", number / kCoursesAStudent);
    const uint64_t state = Below(kStates.size());
    const absl::Time time = absl::FromUnixMillis(1'767'225'600'000 + Below(kYearMs));
    return {
        .key = student,
        .value = StrCat(R"({"studentId":")", student, R"(","courseCode":"C)", number * 7 % 2000,
                        R"(","term":"2026-)", number % 4, R"(","status":")", kStates[state],
                        R"(","grade":)", state == 3 ? R"("B")" : "null", R"(,"occurredAt":")",
                        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone()), "\"}"),
        .subject = student};
  }

  // Carts and lines with 50 properties each.
  Record Wide() {
    const uint64_t cart = Below(Nodes());
    if (OneIn(2)) return NodeDelta(CartId(cart), "Cart", WideProperties());
    return EdgeDelta(CartLine(cart, Nodes()), WideProperties());
  }

 private:
  static constexpr uint64_t kDeltasPerTombstone = 50;

  [[nodiscard]] uint64_t Nodes() const { return std::max<uint64_t>(1, deltas_ / 4); }

  // The standard fixes the engine's output, but not that of its distributions.
  uint64_t Below(uint64_t limit) { return random_() % limit; }
  bool OneIn(uint64_t n) { return Below(n) == 0; }

  // Each doubling of the range is equally likely, so n comes up in proportion to about 1/n.
  uint64_t PowerLawBelow(uint64_t limit) {
    const uint64_t low = uint64_t{1} << Below(std::bit_width(limit));
    return (low - 1 + Below(low)) % limit;
  }

  static std::string CartId(uint64_t cart) { return StrCat("cart:c", cart); }

  // One number always gives one edge, since an edge id must keep its endpoints.
  static Edge CartLine(uint64_t number, uint64_t carts) {
    constexpr uint64_t kProducts = 5000;
    const uint64_t cart = number % carts;
    const uint64_t product = (cart * 7919 + number / carts * 1237) % kProducts;
    return {.id = StrCat("has:c", cart, ":p", product),
            .type = "CONTAINS",
            .from = CartId(cart),
            .to = StrCat("product:p", product)};
  }

  std::string Boolean() { return OneIn(2) ? "true" : "false"; }

  // Never whole, or the contract would make it an integer.
  std::string Float() {
    const uint64_t units = Below(500);
    return StrCat(units, ".", absl::Dec(1 + Below(99), absl::kZeroPad2));
  }

  std::string Text(size_t bytes) {
    static constexpr std::array<std::string_view, 12> kWords = {
        "order ",       "shipped ",  "warehouse ",  "the ",  "customer ", "žluťoučký ",
        R"(\"gift\" )", R"(line\n)", R"(C:\\tmp )", "東京 ", "📦 ",       R"(caf\u00e9 )"};
    std::string text = "\"";
    while (text.size() < bytes) text += kWords[Below(kWords.size())];
    return text + '"';
  }

  template <typename Draw>
  std::string Array(Draw draw) {
    std::string array = StrCat("[", draw());
    for (uint64_t more = Below(5); more > 0; --more) StrAppend(&array, ",", draw());
    return array + ']';
  }

  std::string CartProperties() {
    std::string json = StrCat(R"({"open":)", Boolean());
    StrAppend(&json, R"(,"line_count":)", Below(20));
    StrAppend(&json, R"(,"total":)", Float());
    StrAppend(&json, R"(,"customer":"customer-)", Below(1'000'000));
    StrAppend(&json, R"(","currency":"EUR"})");
    return json;
  }

  std::string LineProperties() {
    const uint64_t quantity = 1 + Below(9);
    return StrCat(R"({"quantity":)", quantity, R"(,"unit_price":)", Float(), "}");
  }

  // The ten long texts make the whole from 2 to 10 KB.
  std::string WideProperties() {
    const size_t text_bytes = 85 + Below(750);
    std::string json;
    for (int i = 0; i < 50; ++i) {
      StrAppend(&json, i == 0 ? "{" : ",", R"("field_)", i, R"(":)", WideValue(i, text_bytes));
    }
    return json + '}';
  }

  std::string WideValue(int field, size_t text_bytes) {
    switch (field % 10) {
      case 0:
      case 1:
        return Text(text_bytes);
      case 2:
        return Text(12);
      case 3:
        return Boolean();
      case 4:
        return Float();
      case 5:
        return StrCat(Below(1000));
      case 6:
        return StrCat(static_cast<int64_t>(random_()));
      case 7:
        return Array([this] { return Below(100'000); });
      case 8:
        return Array([this] { return Float(); });
      default:
        return Array([this] { return Text(8); });
    }
  }

  Record NodeDelta(const std::string& id, std::string_view label, std::string_view properties) {
    return {.key = StrCat("node:", id),
            .value = StrCat(R"({"kind":"node",)", IdAndVersion(id), R"(,"labels":[")", label,
                            R"("],"properties":)", properties, "}"),
            .subject = id};
  }

  Record EdgeDelta(const Edge& edge, std::string_view properties) {
    return {.key = StrCat("edge:", edge.id),
            .value = StrCat(R"({"kind":"edge",)", EdgeFields(edge), R"(,"properties":)", properties,
                            "}"),
            .subject = edge.from};
  }

  Record NodeTombstone(const std::string& id) {
    return {.key = StrCat("node:", id),
            .value = StrCat(R"({"kind":"tombstone","element":"node",)", IdAndVersion(id), "}"),
            .subject = id};
  }

  Record EdgeTombstone(const Edge& edge) {
    return {.key = StrCat("edge:", edge.id),
            .value = StrCat(R"({"kind":"tombstone","element":"edge",)", EdgeFields(edge), "}"),
            .subject = edge.from};
  }

  std::string IdAndVersion(std::string_view id) {
    return StrCat(R"("id":")", id, R"(","version":)", ++version_);
  }

  std::string EdgeFields(const Edge& edge) {
    return StrCat(IdAndVersion(edge.id), R"(,"type":")", edge.type, R"(","from":")", edge.from,
                  R"(","to":")", edge.to, "\"");
  }

  uint64_t deltas_;
  std::mt19937_64 random_;
  uint64_t version_ = 0;
};

}  // namespace

std::optional<Workload> MakeWorkload(std::string_view name, uint64_t deltas, uint64_t seed) {
  const Generator generator(deltas, seed);
  if (name == "carts") return std::bind_front(&Generator::Carts, generator);
  if (name == "hot") return std::bind_front(&Generator::Hot, generator);
  if (name == "hubs") return std::bind_front(&Generator::Hubs, generator);
  if (name == "wide") return std::bind_front(&Generator::Wide, generator);
  if (name == "enrollments") return std::bind_front(&Generator::Enrollments, generator);
  return std::nullopt;
}

}  // namespace graphsink::bench

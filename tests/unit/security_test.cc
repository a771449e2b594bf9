// The rules for peers and addresses beyond loopback, which no test binds to.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "cli/ankka.h"
#include "rpc/channel.h"
#include "rpc/guard.h"
#include "security/credentials.h"

namespace graphsink {
namespace {

rpc::Address WithToken(std::string_view text) {
  const std::string path =
      testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ofstream(path) << "token\n";
  rpc::Address address = rpc::Address::Parse(text).value();
  address.credentials = std::make_shared<security::Credentials>(
      security::Credentials{.token = security::OpenToken({"--token-file", path}).value()});
  std::filesystem::remove(path);
  return address;
}

TEST(Guard, WithNothingConfiguredAdmitsOnlyLoopback) {
  const rpc::Guard guard(rpc::Address::Parse("0.0.0.0:7626").value());
  for (const char* peer : {"ipv4:127.0.0.1:9", "ipv4:127.8.0.3:9", "ipv6:%5B::1%5D:9",
                           "ipv6:[::1]:9", "ipv6:%5B::ffff:127.0.0.1%5D:9"}) {
    EXPECT_TRUE(guard.Check({.host = rpc::HostOfPeer(peer)}).ok()) << peer;
  }
  for (const char* peer : {"ipv4:192.0.2.127:9", "ipv6:%5B2001:db8::1%5D:9", "ipv6:%5B::%5D:9",
                           "ipv6:%5B::ffff:192.0.2.1%5D:9", "unknown", ""}) {
    EXPECT_TRUE(absl::IsUnauthenticated(guard.Check(
        {.host = rpc::HostOfPeer(peer), .authorization = "Bearer token", .certified = true})))
        << peer;
  }
}

TEST(Guard, WithATokenAdmitsItsBearerFromAnywhereAndNobodyElse) {
  const rpc::Guard guard(WithToken("0.0.0.0:7626"));
  EXPECT_TRUE(guard.Check({.host = "192.0.2.1", .authorization = "bearer token"}).ok());
  EXPECT_FALSE(guard.Check({.host = "192.0.2.1", .authorization = "Bearer "}).ok());
  EXPECT_FALSE(guard.Check({.host = "127.0.0.1", .certified = true}).ok());
}

TEST(Channel, KnowsWhenATokenLeavesTheMachineInTheClear) {
  for (const char* near : {"localhost:1", ":1", "[::1]:1", "unix:store.sock"}) {
    EXPECT_FALSE(rpc::SendsTokenInTheClear(WithToken(near))) << near;
  }
  for (const char* far : {"store:1", "127.0.0.1.example:1", "192.0.2.1:1"}) {
    EXPECT_TRUE(rpc::SendsTokenInTheClear(WithToken(far))) << far;
    EXPECT_FALSE(rpc::SendsTokenInTheClear(rpc::Address::Parse(far).value())) << far;
  }
}

using Pairs = std::map<std::string, std::string>;

Pairs AnkkaDefaults(Pairs variables) {
  const cli::AnkkaSink sink =
      cli::ReadAnkkaVariables([&](const char* name) { return variables[name].c_str(); }).value();
  Pairs defaults;
  for (const auto& each : sink.defaults) defaults[each.flag] = each.values.front();
  return defaults;
}

TEST(Ankka, ServesTheProbeOnEveryInterfaceOnlyInTheSinksPlace) {
  EXPECT_EQ(AnkkaDefaults({{"ANKKA_KAFKA_BOOTSTRAP_SERVERS", "kafka:9093"}}), Pairs());
  EXPECT_EQ(
      AnkkaDefaults({{"ANKKA_GRAPH_SINK_TOPIC", "graph"}, {"ANKKA_GRAPH_SINK_PARALLEL", "FALSE"}}),
      (Pairs{{"topic", "graph"}, {"http", "0.0.0.0:7627"}, {"parallel", "false"}}));
}

TEST(Ankka, ReadsScalasDurations) {
  const Pairs meanings = {
      {"30s", "30s"}, {"45 seconds", "45s"}, {"1.5min", "1m30s"}, {" 500 millis", "500ms"}};
  for (const auto& [given, meant] : meanings) {
    EXPECT_EQ(AnkkaDefaults({{"ANKKA_GRAPH_SINK_TOPIC", "graph"},
                             {"ANKKA_GRAPH_SINK_TRANSACTION_TIMEOUT", given}})["store-timeout"],
              meant);
  }
}

}  // namespace
}  // namespace graphsink

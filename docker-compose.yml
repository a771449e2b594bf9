# Kafka, a sample graph, a sidecar and a store, for trying things out. See docs/deploying.md.
#   ./dev package
#   docker compose up --build
#   docker compose --profile neo4j up --build
name: graphsink

x-graphsink: &graphsink
  build:
    context: .
    dockerfile: deploy/Dockerfile
    target: graphsink

x-shop: &shop
  GRAPHSINK_BROKERS: kafka:19092
  GRAPHSINK_TOPIC: shop

x-sink: &sink
  depends_on:
    sample:
      condition: service_completed_successfully
  healthcheck:
    test: [CMD, graphsink, wait, --timeout, 5s]
    interval: 10s
    start_period: 2m

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://0.0.0.0:9092,SERVICES://0.0.0.0:19092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,SERVICES://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,SERVICES:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/kafka/19092"]
      interval: 2s
      start_period: 2m

  topic:
    <<: *graphsink
    command: [topic, declare, shop, --partitions, "4"]
    environment: *shop
    depends_on:
      kafka:
        condition: service_healthy

  sample:
    <<: *graphsink
    command: [publish, /sample/shop.jsonl]
    environment: *shop
    volumes: ["./examples/demo:/sample:ro"]
    depends_on:
      topic:
        condition: service_completed_successfully

  # The in-memory store. Put your own in its place: it has only to serve GRAPHSINK_STORE.
  store:
    <<: *graphsink
    command: [serve-store]
    environment:
      GRAPHSINK_STORE: unix:/run/graphsink/store.sock
    volumes: ["sockets:/run/graphsink"]

  sink:
    <<: [*graphsink, *sink]
    ports: ["127.0.0.1:7627:7627"]
    environment:
      <<: *shop
      GRAPHSINK_STORE: unix:/run/graphsink/store.sock
      GRAPHSINK_HTTP: 0.0.0.0:7627
    volumes: ["sockets:/run/graphsink"]

  neo4j:
    profiles: [neo4j]
    image: neo4j:5.26
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    environment:
      NEO4J_AUTH: neo4j/local-password
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"

  # It waits for Neo4j by itself.
  neo4j-sink:
    <<: *sink
    profiles: [neo4j]
    build:
      context: .
      dockerfile: deploy/Dockerfile
      target: graphsink-neo4j
    ports: ["127.0.0.1:7628:7628"]
    environment:
      <<: *shop
      GRAPHSINK_NAME: shop-neo4j
      GRAPHSINK_HTTP: 0.0.0.0:7628
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: local-password

volumes:
  sockets:

# Three nodes to try on one machine. They ask for no password, so their ports are
# published on loopback only.
name: taut

x-node: &node
  build: ..
  stop_grace_period: 30s
  environment:
    cluster.name: compose
    cluster.initial_master_nodes: n1,n2,n3
    discovery.seed_hosts: n1,n2,n3
    xpack.security.enabled: "false"

services:
  n1:
    <<: *node
    command: [-E, node.name=n1]
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["n1:/data"]
  n2:
    <<: *node
    command: [-E, node.name=n2]
    ports: ["127.0.0.1:9201:9200"]
    volumes: ["n2:/data"]
  n3:
    <<: *node
    command: [-E, node.name=n3]
    ports: ["127.0.0.1:9202:9200"]
    volumes: ["n3:/data"]

volumes:
  n1:
  n2:
  n3:

"""The manifests: checked against Kubernetes' schemas, and run in the kubelet's order."""

import os
import stat
import subprocess
import sys

import pytest
import yaml

from harness import tools
from harness.paths import ROOT
from harness.secured_kafka import PASSWORD, USER
from integration.support.containers import IS_ROOT, Container, Network, build_images, volume
from integration.support.deltas import history
from integration.support.model import exported
from integration.support.programs import graphsink
from integration.support.security import request
from integration.support.topic import Topic


@pytest.fixture(scope="module")
def manifests():
    return subprocess.check_output(["kustomize", "build", ROOT / "deploy/kubernetes"], text=True)


def by_kind(manifests):
    return {item["kind"]: item for item in yaml.safe_load_all(manifests)}


def test_they_fit_the_schemas(manifests, rig):
    def validate(text):
        folder = tools.python_package("kubernetes-validate==1.37.0")
        flags = ["--strict", "--kubernetes-version", "1.29", rig.file(text, ".yaml")]
        command = [sys.executable, folder / "bin/kubernetes-validate", *flags]
        return rig.process(*command, env={"PYTHONPATH": str(folder)}).exit_status()

    assert validate(manifests) == 0
    assert validate(manifests.replace("startupProbe", "startProbe")) != 0


def test_they_have_limits_and_name_this_version(manifests):
    pod = by_kind(manifests)["Deployment"]["spec"]["template"]["spec"]
    version = graphsink("--version").stdout.split()[-1]
    for container in pod["initContainers"] + pod["containers"]:
        assert container["resources"]["limits"].keys() == {"cpu", "memory"}
        assert container["image"] == f"graphsink:{version}"


def test_the_pod_starts_and_two_users_share_its_sockets(manifests, secured_kafka, rig):
    topic = Topic(secured_kafka)
    topic.name = "shop"
    topic.create(2)
    topic.publish(history(200))

    objects = by_kind(manifests)
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    group = pod["securityContext"]["fsGroup"]
    volumes = {entry["name"]: entry for entry in pod["volumes"]}
    folders = {name: volume(rig, group) for name in volumes}
    network, images = Network(rig, ["kafka"]), build_images(rig)
    network.addresses["kafka:9093"] = secured_kafka.sasl

    def container(spec):
        variables = {entry["name"]: entry["value"] for entry in spec["env"]}
        mounts = {mount["mountPath"]: folders[mount["name"]] for mount in spec["volumeMounts"]}
        user = f"{spec['securityContext']['runAsUser']}:{pod['securityContext']['runAsGroup']}"
        image = images[spec["image"].split(":")[0]]
        return Container(rig, network, "pod", image, variables, mounts, user)

    (sink_spec,), (service_spec,) = pod["initContainers"], pod["containers"]
    sink, service = container(sink_spec), container(service_spec)
    assert sink_spec["restartPolicy"] == "Always" and sink.user != service.user

    assert volumes["config"]["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    for name, text in objects["ConfigMap"]["data"].items():
        (folders["config"] / name).write_text(sink.rewrite(text))
    assert volumes["kafka"]["secret"]["secretName"] == objects["Secret"]["metadata"]["name"]
    secrets = {"username": USER, "password": PASSWORD, "ca.crt": secured_kafka.ca.read_text()}
    for name in objects["Secret"]["stringData"]:
        (folders["kafka"] / name).write_text(secrets[name])
        (folders["kafka"] / name).chmod(volumes["kafka"]["secret"]["defaultMode"])

    def passes(probe):
        call = sink_spec[probe]["httpGet"]
        return request(network.address("pod", call["port"]), call["path"])[0] == 200

    sidecar = sink.start(sink_spec["args"])
    sidecar.wait_until(lambda: passes("startupProbe"))
    assert passes("livenessProbe") and not passes("readinessProbe")
    store = service.start(service_spec["args"])
    sidecar.wait_until(lambda: passes("readinessProbe"))
    assert exported(service.output("graphsink", "export")) == topic.expected()
    assert "caught up" in sink.output("graphsink", "status")

    sockets = [path.stat() for path in folders["sockets"].glob("*.sock")]
    assert [stat.filemode(socket.st_mode) for socket in sockets] == ["srw-rw----"] * 2
    assert {socket.st_uid for socket in sockets} == ({10001, 10002} if IS_ROOT else {os.geteuid()})
    assert store.stop() == 0 and sidecar.stop() == 0

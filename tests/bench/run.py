#!/usr/bin/env python3
"""Times kmodel's commands, each beside its peer if one is given, and prints a Markdown table.

A figure is the median wall time of a whole process; tools take turns. Memory is the largest resident size.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import models

FLEET = Path(__file__).resolve().parents[1] / "fleet"
Command = Sequence[str | Path]


def once(command: Command, folder: Path) -> tuple[float, int]:
    """Seconds and megabytes. GNU time measures the memory, which would otherwise include this script's."""
    with tempfile.NamedTemporaryFile("r") as note:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "-qf", "%M", "-o", note.name, *command]
        done = subprocess.run(
            timed, check=False, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{shlex.join(map(str, command))} failed: {done.stderr.decode()[-500:]}")
        return seconds, int(note.read()) // 1024


def row(model: str, label: str, folder: Path, commands: Sequence[Command], runs: int = 5) -> None:
    rounds = [[once(command, folder) for command in commands] for _ in range(runs)]
    figures = [
        (statistics.median(seconds for seconds, _ in tool), max(size for _, size in tool)) for tool in zip(*rounds)
    ]
    cells = [f"{seconds * 1000:,.0f} ms, {size} MB" for seconds, size in figures]
    peer = f"{cells[1]}: {figures[1][0] / figures[0][0]:.1f}x" if len(cells) > 1 else ""
    print(f"| {model} | {label} | {cells[0]} | {peer} |", flush=True)


def output(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def time_model(name: str, folder: Path, kmodel: Path, ferroclass: Path | None) -> None:
    nodes = output(folder, kmodel, "nodes").split()
    node = next((node for node in nodes if node.startswith("ctl")), nodes[0])
    name = f"{name}, {len(nodes):,} nodes"
    output(
        folder, "sh", "-ec", "git init -q; git add -A; git -c user.name=b -c user.email=b@example.com commit -qm start"
    )
    key = "_param:" + next(iter(json.loads(output(folder, kmodel, "render", node, "_param", "-o", "json"))))
    lines = {
        "`render`": ["render", node, "-o", "json"],
        "`inventory`, JSON": ["inventory", "-o", "json"],
        "`inventory`, YAML": ["inventory"],
        "`nodes` by pillar": ["nodes", "-t", "not I@a:b"],
        "`explain`": ["explain", node, key],
        "`graph`": ["graph", node],
        **{f"`{command}`": [command] for command in ["lint", "docs"]},
    }
    peers = {"`render`": ["-n", node], "`inventory`, JSON": ["-i"]}
    for line, words in lines.items():
        commands: list[Command] = [[kmodel, *words]]
        if ferroclass and line in peers:
            peer: Command = [ferroclass, "-b", ".", *peers[line], "-o", "json"]
            # It refuses many real models.
            commands += (
                [peer] if subprocess.run(peer, check=False, cwd=folder, capture_output=True).returncode == 0 else []
            )
        row(name, line, folder, commands)
    classes = json.loads(output(folder, kmodel, "inventory", "-o", "json"))["classes"]
    for label, pick in [("few nodes", min), ("most nodes", max)]:
        stem = folder / "classes" / pick(classes, key=lambda name: len(classes[name])).replace(".", "/")
        path = next(path for path in [stem.with_suffix(".yml"), stem / "init.yml"] if path.exists())
        text = path.read_text()
        path.write_text(
            text.replace('"parameters": {', '"parameters": {"added": 1,')
            if text.startswith("{")
            else text + "\nexports: {added: 1}\n"
        )
        row(name, f"`diff` of {label}", folder, [[kmodel, "diff"]])
        path.write_text(text)
    if (folder / "states/work.sls").exists():
        output(folder, kmodel, "facts", "-t", "*")
        row(name, "`show`", folder, [[kmodel, "show", node, "--offline"]])
        row(name, "`apply --dry-run`, local", folder, [[kmodel, "apply", "-t", node, "--dry-run"]])
        row(name, "`apply`, local, first run", folder, [[kmodel, "apply", "-t", node]], runs=1)
        row(name, "`apply`, local, no change", folder, [[kmodel, "apply", "-t", node]])
        models.write(folder, {"states/file.j2": (folder / "states/file.j2").read_text() + "# edited\n"})
        row(name, "`diff --states`", folder, [[kmodel, "diff", "--states"]])


def time_hosts(folder: Path, kmodel: Path, salt_ssh: Path) -> None:
    """kmodel and salt-ssh each get ten fresh hosts."""
    models.made_up(folder, 1, local=False)
    hosts = output(folder, kmodel, "nodes").split()
    pillar = json.loads(output(folder, kmodel, "render", hosts[0], "-o", "json"))["parameters"]
    quiet = {"enable_fqdns_grains": False, "metadata_server_grains": False, "enable_gpu_grains": False}
    roots = {"file_roots": {"base": [f"{folder}/states"]}, "pillar_roots": {"base": [f"{folder}/pillar"]}}
    login = {"user": "root", "priv": f"{folder}/b/id", "ssh_options": [f"UserKnownHostsFile={folder}/b/known_hosts"]}
    salt = {
        "salt/master": {
            "root_dir": f"{folder}/salt",
            "ssh_log_file": f"{folder}/log",
            "ssh_minion_opts": quiet,
            **roots,
            **quiet,
        },
        "salt/roster": {host: {"host": f"10.77.1.{int(host[4:])}", **login} for host in hosts},
    }
    models.write(folder, {**salt, "pillar/top.sls": {"base": {"*": ["all"]}}, "pillar/all.sls": pillar})
    try:
        for fleet in "ab":
            output(folder, FLEET, "up", str(len(hosts)), fleet)
        ours: Command = [FLEET, "run", "a", kmodel, "--ssh-config", "a/ssh_config.direct"]
        theirs: Command = [FLEET, "run", "b", salt_ssh, "-c", "salt", "*"]
        for label, runs in [("first run", 1), ("no change", 3)]:
            row(
                "10 hosts",
                f"`apply`, {label}",
                folder,
                [[*ours, "apply", "-t", "*"], [*theirs, "state.apply", "work"]],
                runs,
            )
        row("10 hosts", "`run`", folder, [[*ours, "run", "-t", "*", "--", "true"], [*theirs, "-r", "true"]], 3)
        row("10 hosts", "`facts`", folder, [[*ours, "facts", "-t", "*"], [*theirs, "grains.items"]], 3)
        logins = "".join(f"ssh -nF a/ssh_config.direct {host} true & " for host in hosts) + "wait"
        row("10 hosts", "bare ssh logins", folder, [[FLEET, "run", "a", "sh", "-c", logins]])
    finally:
        for fleet in "ab":
            subprocess.run([FLEET, "down", fleet], check=False, cwd=folder)


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kmodel", type=path, help="a release build")
    parser.add_argument("--model", type=path, help="a real model, which is also timed at ten times its size")
    parser.add_argument("--ferroclass", type=path)
    parser.add_argument("--salt-ssh", type=path, help="adds real hosts; needs root and `tests/run setup`")
    args = parser.parse_args()
    print("| Model | Command | kmodel | Peer |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        work.chmod(0o755)
        for label, scale in [("Small", 1), ("Small × 10", 10)]:
            models.made_up(work / f"small{scale}", scale)
            time_model(label, work / f"small{scale}", args.kmodel, args.ferroclass)
        for label, copies in [("Real", 1), ("Real × 10", 10)] if args.model else []:
            models.multiplied(args.model, work / f"real{copies}", copies)
            time_model(label, work / f"real{copies}", args.kmodel, args.ferroclass)
        if args.salt_ssh:
            time_hosts(work / "hosts", args.kmodel, args.salt_ssh)


if __name__ == "__main__":
    main()

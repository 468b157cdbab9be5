"""Compares what kmodel and Salt make of formulas: states, their order, and the bytes of their files.

Run it with a Python that has Salt. A case is a checkout's `tests/pillar/*.sls` with the formula that it
configures, or its `pillar.example` with each of its state files. Nothing is applied, but templates run
their own probes on this machine, so give it an empty network: `unshare -n python compare.py ...`.
"""

import argparse
import hashlib
import importlib
import io
import json
import multiprocessing
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any
from unittest.mock import patch

# These come without type information.
yaml = importlib.import_module("yaml")
sandbox = importlib.import_module("jinja2.sandbox")
salt_config = importlib.import_module("salt.config")
salt_exceptions = importlib.import_module("salt.exceptions")
salt_loader = importlib.import_module("salt.loader")
salt_minion = importlib.import_module("salt.minion")
salt_state = importlib.import_module("salt.state")

Chunk = dict[str, Any]
GRAINS = Path(__file__).with_name("grains.json")
# The formulas' own Python that kmodel has ported.
PORTED = {"linux_hosts.py", "linux_netlink.py", "rsyslog_util.py", "netutils.py"}
# Salt rewrites these while it compiles; tests/hosts compares what they do.
REQUISITE = re.compile(r"(require|watch|onchanges|onfail|prereq|listen|use)(_in|_any|_all)?")


@dataclass
class Case:
    name: str
    sls: str
    pillar: dict[str, Any]
    roots: list[Path]


def cases(roots: list[Path]) -> Iterator[Case]:
    for root in roots:
        formulas = [init.parent for init in sorted(root.glob("*/init.sls"))]
        for path in [*sorted(root.glob("tests/pillar/*.sls")), *root.glob("pillar.example")]:
            try:
                pillar = json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)) or {}
            except yaml.YAMLError:
                continue
            if path.suffix == ".sls":
                names = [formula.name for formula in formulas if formula.name in pillar]
            else:
                files = [file for formula in formulas for file in sorted(formula.rglob("*.sls"))]
                names = [".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".init") for file in files]
            yield from (Case(f"{sls}/{path.stem}", sls, pillar, roots) for sls in names)


def processor_time(*whose: int) -> float:
    """Seconds, which unlike those of a clock hardly depend on what else the machine does."""
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, whose))


def teach_salt_python2() -> None:
    """Gives Salt's Jinja the dict methods and octal literals of Python 2, which older formulas use."""
    environment = sandbox.SandboxedEnvironment
    look_up, preprocess = environment.getattr, environment.preprocess
    renamed = {"iteritems": "items", "iterkeys": "keys", "itervalues": "values", "has_key": "__contains__"}

    def attribute(self: Any, value: Any, name: str) -> Any:
        if name in renamed and isinstance(value, Mapping):
            return getattr(value, renamed[name])
        return look_up(self, value, name)

    def without_octal(self: Any, text: str, *rest: Any) -> Any:
        return preprocess(self, re.sub(r'(?<="mode", )0(?=\d{3}\))', "", text), *rest)

    environment.getattr, environment.preprocess = attribute, without_octal


def apply_amendments() -> None:
    """`state.show_low_sls` leaves out `extend`, `use` and `exclude`; this adds them as a real run does."""
    lower = salt_state.State.compile_high_data

    def amended(self: Any, high: Any) -> Any:
        high, errors = self.reconcile_extend(high)
        high, more = self.requisite_in(high)
        return ([], errors + more) if errors or more else lower(self, self.apply_exclude(high))

    salt_state.State.compile_high_data = amended


def start_minion(case: Case, folder: Path) -> Any:
    modules = folder / "extensions/modules"
    modules.mkdir(parents=True)
    (modules / "mine.py").write_text("def get(*_, **__):\n    return {}\n")
    for module in (path for root in case.roots for path in root.glob("_modules/*") if path.name in PORTED):
        (modules / module.name).write_bytes(module.read_bytes())
    (folder / "top.sls").write_text("{base: {'*': [data]}}")
    (folder / "data.sls").write_text(f"#!json\n{json.dumps(case.pillar)}")
    grains = json.loads(GRAINS.read_text())
    settings = {
        "id": grains["id"],
        "file_client": "local",
        "master_type": "disable",
        "root_dir": str(folder),
        "extension_modules": str(modules.parent),
        "file_roots": {"base": [str(root) for root in case.roots]},
        "pillar_roots": {"base": [str(folder)]},
    }
    (folder / "minion").write_text(json.dumps(settings))
    with patch.object(salt_loader, "grains", return_value=grains):
        return salt_minion.SMinion({**salt_config.minion_config(str(folder / "minion")), "__cli": "salt-call"})


def record_files(minion: Any, chunks: list[Chunk]) -> None:
    """Runs each whole-file state with `test=True`, and notes what Salt compares the host's file with."""
    minion.opts["test"] = minion.functions.opts["test"] = True
    serializers = salt_loader.serializers(minion.opts)
    states = salt_loader.states(minion.opts, minion.functions, minion.utils, serializers)
    written: dict[str, str] = {}

    def record(name: str, rendered: str | None, *rest: Any, **_: Any) -> dict[str, Any]:
        source, contents = rest[0], rest[7]
        if contents is None and source:
            contents = Path(rendered or minion.functions["cp.cache_file"](source)).read_bytes()
        if isinstance(contents, str | bytes):
            written[name] = contents if isinstance(contents, str) else contents.decode(errors="replace")
        return {}

    # Loading every module now keeps a template's call from loading this one afresh.
    len(minion.functions)
    minion.functions["file.check_managed_changes"].func.__globals__["check_file_meta"] = record
    for chunk in chunks:
        sources = json.dumps(chunk.get("source") or "salt://")
        if chunk["state"] == "file" and chunk["fun"] in ("managed", "serialize") and "salt://" in sources:
            function = states[f"file.{chunk['fun']}"]
            function.func.__globals__.update(__env__="base", __instance_id__="", _check_user=lambda *_: "")
            dropped = ("state", "fun", "create", "replace", "order")
            written.clear()
            try:
                result = function(**{key: deepcopy(value) for key, value in chunk.items() if key not in dropped})
            except salt_exceptions.SaltException as error:
                result = {"result": False, "comment": str(error)}
            chunk["__file__"] = written.get(chunk["name"])
            chunk["__error__"] = result["comment"] if result["result"] is False else None


def ask_salt(case: Case) -> dict[str, Any]:
    sys.stderr = io.StringIO()
    teach_salt_python2()
    with tempfile.TemporaryDirectory() as folder:
        apply_amendments()
        started = processor_time(resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        minion = start_minion(case, Path(folder))
        chunks = minion.functions["state.show_low_sls"](case.sls)
        seconds = processor_time(resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN) - started
        if not isinstance(chunks, list) or not all(isinstance(chunk, dict) for chunk in chunks):
            return {"error": str(chunks)}
        record_files(minion, chunks)
        answer: dict[str, Any] = json.loads(json.dumps({"chunks": chunks, "seconds": seconds}, default=str))
        return answer


def salt_answer(case: Case, cache: Path) -> dict[str, Any]:
    key = repr((case, GRAINS.read_text(), [path.stat().st_mtime for path in case.roots]))
    saved = cache / hashlib.sha256(key.encode()).hexdigest()
    if not saved.exists():
        # Salt keeps state in its modules, so each case gets a process.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            asked = pool.submit(ask_salt, case)
            saved.write_text(json.dumps({"error": repr(asked.exception())} if asked.exception() else asked.result()))
    answer: dict[str, Any] = json.loads(saved.read_text())
    return answer


def ask_kmodel(kmodel: Path, case: Case, *options: str) -> tuple[subprocess.CompletedProcess[str], float]:
    with tempfile.TemporaryDirectory() as folder:
        node = Path(folder, "nodes", json.loads(GRAINS.read_text())["id"] + ".yml")
        node.parent.mkdir()
        Path(folder, "classes").mkdir()
        parameters = json.dumps({"parameters": case.pillar | {"kmodel": {"transport": "local"}}}, ensure_ascii=False)
        node.write_text(parameters.replace("${", r"\\${").replace("$[", r"\\$["))
        command = [str(kmodel), "-b", folder, "show", node.stem, case.sls, f"--facts={GRAINS}", "--show-secrets"]
        command += ["-ojson", *options, *(f"--states-dir={root}" for root in case.roots)]
        started = processor_time(resource.RUSAGE_CHILDREN)
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        return ended, processor_time(resource.RUSAGE_CHILDREN) - started


def described(chunks: list[Chunk]) -> list[str]:
    """The states in the order of their numbers, as lines that diff well."""
    lines = []
    # Salt lists a state twice if a `prereq` names it.
    distinct = {(chunk["__id__"], chunk["state"], str(chunk["name"])): chunk for chunk in chunks}
    for chunk in sorted(distinct.values(), key=lambda chunk: (chunk["order"], chunk["__id__"], str(chunk["name"]))):
        lines.append(f"{chunk['__id__']} in {chunk['__sls__']}")
        for key, value in sorted(chunk.items()):
            if key == "__file__" and isinstance(value, str):
                lines += [f"  | {line!r}" for line in value.splitlines(keepends=True)]
            elif not (key.startswith("__") or key in ("order", "name_order") or REQUISITE.fullmatch(key)):
                lines.append(f"  {key}: {json.dumps(str(value) if key == 'name' else value, sort_keys=True)}")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kmodel", type=Path)
    parser.add_argument("checkouts", type=lambda path: Path(path).resolve(), nargs="+")
    parser.add_argument("--cache", type=Path, help="a folder that keeps Salt's answers between runs")
    parser.add_argument("--only", default="", help="a regular expression for the names of cases")
    arguments = parser.parse_args()
    matched, differing, files, salt_seconds, own_seconds = 0, 0, 0, 0.0, 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for case in (case for case in cases(arguments.checkouts) if re.search(arguments.only, case.name)):
            salt = salt_answer(case, arguments.cache or Path(scratch))
            if "error" in salt:
                print(f"{case.name}: skipped, as Salt fails: {salt['error']!r:.150}")
                continue
            own, _ = ask_kmodel(arguments.kmodel, case, "--files")
            chunks = json.loads(own.stdout or "[]")
            for failed in (chunk for chunk in salt["chunks"] if chunk.get("__error__")):
                print(f"{case.name}: Salt cannot make {failed['name']}: {failed['__error__']!r:.150}")
                for chunk in (chunk for chunk in chunks if chunk["name"] == failed["name"]):
                    chunk.pop("__file__", None)
            difference = list(unified_diff(described(salt["chunks"]), described(chunks), "Salt", "kmodel", n=1))
            if difference or not own.stdout:
                differing += 1
                print(f"{case.name}: DIFFERS", own.stderr[:900], *(line[:200] for line in difference[2:14]), sep="\n")
                continue
            matched += 1
            files += sum(isinstance(chunk.get("__file__"), str) for chunk in chunks)
            salt_seconds += salt["seconds"]
            own_seconds += ask_kmodel(arguments.kmodel, case)[1]
    print(f"{matched} of {matched + differing} cases match, with {files} files")
    print(f"processor time: Salt {salt_seconds:.2f} s without starting Python, kmodel {own_seconds:.2f} s in all")
    return 1 if differing or not matched else 0


if __name__ == "__main__":
    sys.exit(main())

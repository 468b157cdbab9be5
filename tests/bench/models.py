"""The models that the benchmark times."""

import json
import re
import shutil
from pathlib import Path


def write(folder: Path, files: dict[str, object]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def made_up(folder: Path, scale: int, local: bool = True) -> None:
    """Ten nodes, and for each step of `scale` 20 nested classes, 1,000 keys in one file and 100 states."""
    depth, count = 20 * scale, 100 * scale
    files: dict[str, object] = {
        f"classes/c{level}.yml": {
            "classes": [f"c{level + 1}" if level + 1 < depth else "big"],
            "parameters": {"_param": {f"p{level}": level}, "layers": {f"l{level}": f"is ${{_param:p{level}}}"}},
        }
        for level in range(depth)
    }
    settings = {f"key{number}": f"${{_param:p{number % depth}}}-{number}" for number in range(1000 * scale)}
    files["classes/big.yml"] = {"applications": ["work"], "parameters": {"settings": settings, "root": "/srv"}}
    for number in range(1, 11):
        own = {"kmodel": {"transport": "local", "ledger": f".kmodel/{number}"}, "root": f"{folder}/out/{number}"}
        files[f"nodes/host{number:03}.yml"] = {"classes": ["c0"], "parameters": own if local else {}}
    files["states/file.j2"] = (
        "{% for line in range(20) %}{{ line }} = {{ pillar.settings['key%d' % index] }}\n{% endfor %}"
    )
    files["states/work.sls"] = (
        f"{{% for index in range({count}) %}}\n{{{{ pillar.root }}}}/d{{{{ index % 15 }}}}/f{{{{ index }}}}:\n"
        "  file.managed: [source: 'salt://file.j2', template: jinja, makedirs: true, context: {index: {{ index }}}]\n"
        "{% endfor %}\n"
    )
    write(folder, files)


def multiplied(source: Path, folder: Path, copies: int) -> None:
    """`source` with so many copies of each node. Ten of them get copies of the `cluster.*` classes too."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git"), copy_function=shutil.copyfile)
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    nodes, clusters = list(folder.glob("nodes/**/*.yml")), list(folder.glob("classes/cluster/**/*.yml"))
    for copy in range(1, copies):
        layer = f"cluster{copy % 10 or ''}"
        targets = {path: path.with_stem(f"{path.stem}.{copy}") for path in nodes}
        if copy < 10:
            targets |= {
                path: folder / "classes" / layer / path.relative_to(folder / "classes/cluster") for path in clusters
            }
        for path, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(re.sub(r"(?m)^(\s*- )cluster\.", rf"\g<1>{layer}.", path.read_text()))

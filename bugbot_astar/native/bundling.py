"""Joins the kernels' sources into one Cython module, as a unity build does for C.

Cython adds 30,000 lines of support code to each module, so compiling the kernels one by one takes
minutes. Here each kernel is copied with its path and its line numbers, which keeps error messages
true, and one module includes the copies. Only `setup.py` runs this.
"""

from __future__ import annotations

import ast
import graphlib
import re
from pathlib import Path

TYPES = Path("bugbot_astar/native/types.pxd")
SHARED_CIMPORTS = ["cimport cython", "cimport bugbot_astar.native.types as c"]
KERNEL_CIMPORT = re.compile(r"^cimport ([\w.]+_kernel) as (\w+)", re.MULTILINE)


class KernelSource:
    """A kernel's syntax tree and the text of its `.pxd` header, if it has one."""

    def __init__(self, path: Path) -> None:
        self.path, self.header_path = path, path.with_suffix(".pxd")
        self.name = ".".join(path.with_suffix("").parts)
        self.tree = ast.parse(path.read_bytes(), path)
        self.header = self.header_path.read_text("utf-8") if self.header_path.exists() else ""

    def needs(self) -> list[str]:
        """The kernels that must come before this one."""
        return sorted({*self.aliases().values(), *(home for home, _ in self.borrowed().values())})

    def aliases(self) -> dict[str, str]:
        """The kernels that this one imports whole, by the names that it gives them."""
        found = {alias: kernel for kernel, alias in KERNEL_CIMPORT.findall(self.header)}
        for node in self.tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                kernels = (alias for alias in node.names if is_kernel(alias.name))
                found |= {alias.asname or alias.name: package + alias.name for alias in kernels}
        return found

    def borrowed(self) -> dict[str, tuple[str, str]]:
        """The kernel and the name there of all that this one takes by `from ... import`."""
        return {
            alias.asname or alias.name: (str(node.module), alias.name)
            for node in self.tree.body
            if isinstance(node, ast.ImportFrom) and is_kernel(str(node.module))
            for alias in node.names
        }

    def own_names(self) -> dict[str, str]:
        """What each global is called in the bundle. Classes have unique names already."""
        prefix = "_".join(self.path.parts[1:]).removesuffix("_kernel.py")
        names = {}
        for node in self.tree.body:
            if isinstance(node, ast.ClassDef):
                names[node.name] = node.name
            else:
                own = {node.name} if isinstance(node, ast.FunctionDef) else bound_in(node)
                names |= {name: f"{prefix}__{name}" for name in sorted(own)}
        others = {"cython", "c", *self.aliases(), *self.borrowed()}
        return {name: new for name, new in names.items() if name not in others}


def is_kernel(module: str) -> bool:
    return module.endswith("_kernel")


def bound_in(tree: ast.AST) -> set[str]:
    """The names that some code takes as arguments, assigns to or imports."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    return names


class GlobalRenamer(ast.NodeTransformer):
    """Gives a kernel's globals, and what it uses of other kernels, their names in the bundle."""

    def __init__(self, kernel: KernelSource, names: dict[str, dict[str, str]]) -> None:
        borrowed = {new: names[home][old] for new, (home, old) in kernel.borrowed().items()}
        self.globals = names[kernel.name] | borrowed
        self.kernels = {alias: names[home] for alias, home in kernel.aliases().items()}
        self.locals: set[str] = set()
        self.function_locals: set[str] = set()  # a method does not see its class's locals

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self.locals:
            node.id = self.globals.get(node.id, node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = node.value.id if isinstance(node.value, ast.Name) else ""
        if owner in self.kernels and owner not in self.locals:
            return ast.Name(self.kernels[owner].get(node.attr, node.attr), node.ctx)
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if node.col_offset == 0:
            node.name = self.globals[node.name]
        outer = self.locals, self.function_locals
        inner = self.function_locals | bound_in(node)
        body, node.body = node.body, []
        self.generic_visit(node)  # the signature belongs to the scope outside
        self.locals = self.function_locals = inner
        node.body = [self.visit(statement) for statement in body]
        self.locals, self.function_locals = outer
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.bases = [self.visit(base) for base in node.bases]
        node.decorator_list = [self.visit(decorator) for decorator in node.decorator_list]
        outer = self.locals
        for index, statement in enumerate(node.body):
            if isinstance(statement, ast.AnnAssign) and statement.value is None:
                statement.annotation = self.visit(statement.annotation)  # a field binds no name
                continue
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                self.locals = self.locals | bound_in(statement)
            node.body[index] = self.visit(statement)
        self.locals = outer
        return node

    def visit_Global(self, node: ast.Global) -> ast.AST:
        self.locals = self.function_locals = self.locals - set(node.names)
        node.names = [self.globals[name] for name in node.names]
        return node

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        node.names = [
            ast.alias(alias.name, self.globals.get(alias.asname or alias.name, alias.asname))
            for alias in node.names
            if not is_kernel(alias.name)
        ]
        is_needed = node.names and not is_kernel(getattr(node, "module", ""))
        return node if is_needed else ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        return self.visit_Import(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        is_docstring = isinstance(node.value, ast.Constant)
        return ast.copy_location(ast.Pass(), node) if is_docstring else self.generic_visit(node)

    def header(self, text: str) -> str:
        """A `.pxd` file names other kernels' classes, and declares its own kernel's functions."""

        def rename(match: re.Match[str]) -> str:
            owner, name, function = match.groups()
            if function:
                return self.globals.get(function, function)
            return self.kernels[owner].get(name, name) if owner in self.kernels else match[0]

        lines = KERNEL_CIMPORT.sub("", text).split("\n")
        text = "\n".join("" if line in SHARED_CIMPORTS else line for line in lines)
        return re.sub(r"(\w+)\.(\w+)|(\w+)(?=\((?!\s*self\b))", rename, text)


def unparse_on_same_lines(tree: ast.Module) -> str:
    """Source in which each statement stands on the line that it was read from."""
    text = ast.unparse(tree)
    old, new = (
        [node.lineno for node in ast.walk(each) if isinstance(node, ast.stmt)]
        for each in (tree, ast.parse(text))
    )
    places = dict(zip(new, old, strict=True))
    lines: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if line:
            lines += [""] * (places.get(number, 0) - 1 - len(lines)) + [line]
    return "\n".join(lines) + "\n"


def bundle(package: Path, source: Path, directives: dict[str, object]) -> dict[Path, str]:
    """The text of each file that Cython needs to compile a package's kernels as the file `source`.

    That module's `EXPORTS` gives each kernel's globals, by their own names.
    """
    kernels = {each.name: each for each in map(KernelSource, sorted(package.rglob("*_kernel.py")))}
    names = {name: kernel.own_names() for name, kernel in kernels.items()}
    order = graphlib.TopologicalSorter({name: kernel.needs() for name, kernel in kernels.items()})
    files = dict.fromkeys(package.rglob("__init__.py"), "")
    files[TYPES] = TYPES.read_text("utf-8")
    body = [f"# cython: {key}={value}" for key, value in directives.items()]
    body.append(f"EXPORTS = {names!r}")
    header = list(SHARED_CIMPORTS)
    for name in order.static_order():
        kernel = kernels[name]
        renamer = GlobalRenamer(kernel, names)
        files[kernel.path] = unparse_on_same_lines(renamer.visit(kernel.tree))
        files[kernel.header_path] = renamer.header(kernel.header)
        body.append(f'include "{kernel.path.as_posix()}"')
        header.append(f'include "{kernel.header_path.as_posix()}"')
    return files | {source: "\n".join(body), source.with_suffix(".pxd"): "\n".join(header)}


def write_bundle(
    package: Path, folder: Path, source: Path, directives: dict[str, object]
) -> list[str]:
    """Write the `bundle` under `folder` and list its files. An unchanged one keeps its date."""
    files = {folder / path: text for path, text in bundle(package, source, directives).items()}
    for path, text in files.items():
        if not path.exists() or path.read_text("utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    return [str(path) for path in files]

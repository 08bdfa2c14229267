"""Maps three folders into the `foveal` namespace and compiles the kernels."""

import os
import runpy
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

PARTS = ("engine", "device", "hub")
KERNEL_MARK = "# cython:"  # a source file that starts so is compiled
CHECKED = bool(os.environ.get("FOVEAL_BOUNDSCHECK"))
STAGE = Path("build/checked" if CHECKED else "build/cython")
# Fused multiply-adds would make arm64 round differently from x86-64.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-Wno-unused"]
if CHECKED:  # Cython checks memoryviews, the C compiler checks its own arrays, and assertions check pointers
    FLAGS += ["-UNDEBUG", "-fsanitize=bounds", "-fsanitize-undefined-trap-on-error"]


def staged(path: Path) -> str:
    """Copies a file to where its full name puts it, since that is how one kernel finds another's header."""
    copy = STAGE / "foveal" / path
    copy.parent.mkdir(parents=True, exist_ok=True)
    return str(shutil.copy2(path, copy))


for header in Path("engine").rglob("*.pxd"):
    staged(header)

kernels = [
    Extension(".".join(("foveal", *path.with_suffix("").parts)), [staged(path)], extra_compile_args=FLAGS)
    for path in sorted(Path("engine").rglob("*.py"))
    if path.read_text(encoding="utf-8").startswith(KERNEL_MARK)
]

setup(
    version=runpy.run_path("device/version.py")["VERSION"],
    package_dir={f"foveal.{part}": part for part in PARTS},
    packages=[
        f"foveal.{name}" for part in PARTS for name in (part, *(f"{part}.{p}" for p in find_packages(part)))
    ],
    include_package_data=True,
    options={"build_ext": {"parallel": os.cpu_count(), "force": CHECKED}},
    ext_modules=cythonize(
        kernels,
        include_path=[str(STAGE)],
        compiler_directives={"boundscheck": CHECKED, "wraparound": False, "cdivision": True},
    ),
)

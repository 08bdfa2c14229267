"""Maps three folders into the `foveal` namespace and compiles the kernels."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

PARTS = ("engine", "device", "hub")
KERNEL_MARK = "# cython:"  # a source file that starts so is compiled
CHECKED = bool(os.environ.get("FOVEAL_BOUNDSCHECK"))

kernels = [
    Extension(
        ".".join(("foveal", *path.with_suffix("").parts)),
        [str(path)],
        # Fused multiply-adds would make arm64 round differently from x86-64.
        extra_compile_args=["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"],
    )
    for path in sorted(Path("engine").rglob("*.py"))
    if path.read_text(encoding="utf-8").startswith(KERNEL_MARK)
]

setup(
    package_dir={f"foveal.{part}": part for part in PARTS},
    packages=[
        f"foveal.{name}" for part in PARTS for name in (part, *(f"{part}.{p}" for p in find_packages(part)))
    ],
    include_package_data=True,
    ext_modules=cythonize(
        kernels,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={"boundscheck": CHECKED, "wraparound": False, "cdivision": True},
    ),
)

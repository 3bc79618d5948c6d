#!/usr/bin/env python3
"""Runs ../shared/promises with its one known exception: llc rewrites the declarations of intrinsics in the IR module.

For an input that names an intrinsic, `command` compares all but that module. The arguments are those of `promises`.
"""

import re
import subprocess
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
promises: Any = SourceFileLoader("promises", str(Path(__file__).resolve().parents[2] / "shared/promises")).load_module()
whole_report, whole_shell = promises.report, promises.shell


def without_module(output: str) -> str:
    return re.sub(r"(?s)\A--- \|\n.*?\n\.\.\.\n", "", output)


def report(binary: str, text: str, *options: str) -> dict[str, Any]:
    result: dict[str, Any] = whole_report(binary, text, *options)
    if "@llvm." in text and result["after"]:
        result["after"]["text"] = without_module(result["after"]["text"])
    return result


def shell(script: str, files: dict[str, bytes]) -> subprocess.CompletedProcess[str]:
    done: subprocess.CompletedProcess[str] = whole_shell(script, files)
    if b"@llvm." in files.get("input.mir", b""):
        done.stdout = without_module(done.stdout)
    return done


promises.report, promises.shell = report, shell
sys.exit(promises.main())

"""Install Raterscope away from the checkout and use it: from a wheel with the lowest dependencies that it declares,
and from a git URL with the newest. Run: python .ci/check_installs.py SCRATCH_FOLDER"""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "browser"))
import driver  # noqa: E402


def lowest_versions() -> list[str]:
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return [requirement.split(",")[0].replace(">=", "==") for requirement in declared if ">=" in requirement]


def check(folder: Path, *requirements: str | Path) -> None:
    venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin" / "pip", "install", "-q", *requirements], check=True)
    command = folder / "bin" / "raterscope"
    sample = next(folder.glob("lib/*/site-packages/dashboard/sample_data/scoring_window.csv"))
    for name, written in (("fit", "flags.csv"), ("report", "report.html")):
        subprocess.run([command, name, sample, "--out", name], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        assert "drift" in (folder / name / written).read_text().lower()
    subprocess.run([folder / "bin" / "python", "-c", "from raterscope import figures"], cwd=folder, check=True)
    with driver.serving(folder=folder, command=[command]) as (url, _), sync_playwright() as playwright:
        visitor = driver.Visitor(driver.launch(playwright), url).visit()
        assert visitor.page.locator("img").first.evaluate("logo => logo.naturalWidth") > 0
        visitor.main.locator(".st-key-sample_real_work button").click()
        visitor.settle()
        for title in visitor.tour():
            assert not visitor.page.get_by_test_id("stException").count(), title
        assert "Lenient" in visitor.go("Flags").text()
    print(f"{folder.name}: fit, report and every page work")


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).resolve()
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT], check=True)
    check(scratch / "wheel-with-lowest-versions", next(scratch.glob("raterscope-*.whl")), *lowest_versions())
    check(scratch / "git-url", f"git+{ROOT.as_uri()}")

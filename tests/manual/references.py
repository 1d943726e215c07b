"""The manual's links lead somewhere, and its C++ reference agrees with the installed headers."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
CODE = ("cli", "firmware", "hostlib", "python", "rtl", "sim", "verifier")
INCLUDES = [ROOT / "hostlib/include/satlin", ROOT / "sim/include/satlin"]


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path, text: str) -> list[str]:
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {path}#{anchor}")
    return broken


def reference_faults(text: str) -> list[str]:
    """Installed headers that no row lists, and names that a row's headers do not have."""
    headers = {
        str(file.relative_to(top)): file.read_text(encoding="utf-8")
        for top in INCLUDES
        for file in top.rglob("*.hpp")
    }
    unlisted = set(headers)
    faults = []
    for first, second in re.findall(r"(?m)^\| (`[^|]*\.hpp`) \| (.*) \|$", text):
        listed = re.findall(r"`(.*?)`", first)
        unlisted -= set(listed)
        faults += [name for name in listed if name not in headers]
        words = set(re.findall(r"\w+", " ".join(headers.get(name, "") for name in listed)))
        faults += [name for name in re.findall(r"`(.*?)`", second) if name not in words]
    return faults + sorted(unlisted)


class References(unittest.TestCase):
    def test_links_lead_somewhere(self) -> None:
        self.assertEqual([link for page in PAGES for link in broken_links(page, prose(page))], [])

    def test_the_pages_that_comments_name_exist(self) -> None:
        for folder in CODE:
            for file in (ROOT / folder).rglob("*.*"):
                text = file.read_text(errors="ignore") if file.is_file() else ""
                for page in re.findall(r"\bdocs/[\w-]+\.md", text):
                    self.assertTrue((ROOT / page).exists(), f"{file} names {page}")

    def test_the_reference_agrees_with_the_headers(self) -> None:
        self.assertEqual(reference_faults(prose(ROOT / "docs/library.md")), [])

    def test_planted_faults_are_caught(self) -> None:
        links = "[a](docs/gone.md) [b](docs/library.md#gone) [c](docs/library.md#headers)"
        self.assertEqual(len(broken_links(ROOT / "README.md", links)), 2)
        text = prose(ROOT / "docs/library.md").replace("`make_page`", "`make_book`")
        text = text.replace(", `options.hpp`", "")
        self.assertEqual(reference_faults(text), ["make_book", "options.hpp"])


if __name__ == "__main__":
    unittest.main()

"""The manual's checker must notice each kind of fault."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "manual"))

from check import check_program, compile_source
from links import broken_links, unknown_names
from pages import read_page
from snippets import Fragments, programs_of, unmarked_cpp


class CheckTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def page(self, text, name="page.md"):
        (self.folder / name).write_text(text)
        return read_page(self.folder / name)

    def errors_in_fragments(self, text):
        contexts = self.folder / "contexts.hpp"
        contexts.write_text("struct Anything {};\n// ---- page.md#known\nint given;\n")
        fragments = Fragments(contexts, self.folder)
        fragments.add(self.page(text))
        return "".join(compile_source(fragments.source(), ["-fsyntax-only"], self.folder))

    def test_links_need_their_file_and_heading(self):
        self.page("# A `b`, c\n## Twice\n## Twice\n```sh\n# Comment\n```\n", "other.md")
        for link in ("other.md", "other.md#a-b-c", "other.md#twice-1", "#own", "https://a.test"):
            self.assertEqual(list(broken_links(self.page(f"# Own\n[`x`]({link})"))), [])
        for link in ("gone.md", "other.md#comment", "other.md#twice-2", "#twice"):
            self.assertEqual(len(list(broken_links(self.page(f"[`x`]({link})")))), 1, link)

    def test_names_must_be_public(self):
        page = self.page("`weft::io::read` `weft::Status::Code`\n`weft::io::gone`\n`weft::gone`")
        faults = list(unknown_names(page, {"io", "io::read", "Status"}))
        self.assertEqual([each.split()[-1] for each in faults], ["weft::io::gone", "weft::gone"])

    def test_cpp_cannot_hide_in_another_block(self):
        for text in ("```\nf();\n```", "```c++\nf();\n```", "~~~text\nf();\n~~~", "\n    f();"):
            self.assertEqual(len(list(unmarked_cpp(self.page(text)))), 1, text)
        self.assertEqual(list(unmarked_cpp(self.page("```sh\nmake;\n```\n```\na -> b\n```"))), [])

    def test_a_fragment_sees_its_context_and_earlier_declarations(self):
        text = "# Known\n```cpp\nconstexpr int one = 1;\n```\n```cpp\ngiven += one;\n```"
        self.assertEqual(self.errors_in_fragments(text), "")

    def test_an_error_points_to_the_page(self):
        self.assertIn("page.md:4", self.errors_in_fragments("# Other\n```cpp\n\n++given;\n```"))
        self.assertIn("page.md", self.errors_in_fragments("```cpp\nint unfinished(\n```"))

    def test_a_program_must_print_what_it_says(self):
        text = '```cpp\n#include <cstdio>\nint main() { std::puts("1"); }  // Prints: 2\n```'
        (program,) = programs_of(self.page(text))
        (fault,) = check_program(program, [], self.folder)
        self.assertIn("prints\n1\ninstead of\n2", fault)


if __name__ == "__main__":
    unittest.main()

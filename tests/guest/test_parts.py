"""One graph in two parts of a program that differ in -march, put together in every way."""

import platform
import re
import tempfile
import unittest
from pathlib import Path

from commands import COMPILER, HERE, flags_for, output_of, symbols

# libc++ tells types apart by address, so there the errors must be exported.
HAS_LIBCXX = "-stdlib=libc++" in COMPILER
HOST_EXPORTS = ["-rdynamic"] if HAS_LIBCXX else []
PLUGIN_EXPORTS = "*_part; _ZT?N4weft*;" if HAS_LIBCXX else "*_part;"


@unittest.skipUnless(platform.machine() == "x86_64", "other processors have one vector width")
class Parts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.host = cls.compile("host", "host.cpp")
        cls.narrow = cls.compile("narrow", "part.cpp", "-DPART=narrow_part", "-march=x86-64")
        cls.wide = cls.compile("wide", "part.cpp", "-DPART=wide_part", "-march=native")

    @classmethod
    def compile(cls, name, source, *flags):
        path = cls.folder / f"{name}.o"
        flags = [*flags_for(), "-fPIC", "-fvisibility=hidden", *flags]
        output_of(*COMPILER, *flags, "-c", HERE / source, "-o", path)
        return path

    def link(self, name, *inputs):
        path = self.folder / f"{self._testMethodName}_{name}"
        output_of(*COMPILER, "-pthread", "-Wl,--no-as-needed", *inputs, "-ldl", "-o", path)
        return path

    def libraries(self, *flags):
        parts = (self.narrow, self.wide)
        return [self.link(f"{part.stem}.so", "-shared", part, *flags) for part in parts]

    def test_as_files_of_one_program_in_either_order(self):
        output_of(self.link("narrow_first", self.host, self.narrow, self.wide))
        output_of(self.link("wide_first", self.host, self.wide, self.narrow))

    def test_as_linked_libraries(self):
        output_of(self.link("host", self.host, *self.libraries()))

    def test_as_plugins_of_a_program_that_exports_nothing(self):
        output_of(self.link("host", self.host, *HOST_EXPORTS), *self.libraries())

    def test_as_stripped_plugins_that_export_only_their_entry(self):
        script = self.folder / "exports"
        script.write_text(f"{{ global: {PLUGIN_EXPORTS} local: *; }};")
        trim = ["-Wl,--gc-sections", "-s"]
        libraries = self.libraries(f"-Wl,--version-script={script}", *trim)
        output_of(self.link("host", self.host, *HOST_EXPORTS, *trim), *libraries)

    def test_the_parts_have_no_kernel_in_common(self):
        narrow, wide = (symbols("--extern-only", part) for part in (self.narrow, self.wide))
        self.assertTrue(any("7kernels" in name for name in narrow))
        self.assertEqual([name for name in narrow & wide if "7kernels" in name], [])

    def test_targets_of_one_name_lay_weights_out_alike(self):
        source = self.folder / "layout.cpp"
        source.write_text(
            "#include <weft/backend/cpu/integer/dot.hpp>\n"
            "namespace weft::detail { template <class, int...> int layout; }\n"
            "using namespace weft::detail::kernels;\n"
            "template int weft::detail::layout<weft::detail::Target, register_bytes,\n"
            "    gemm::tile_rows, sizeof(integer::InputForAny), sizeof(integer::InputForSmall)>;"
        )
        layouts = {}
        for units in ("avx", "fma", "avx2", "avx2 fma", "avxvnni", "avxvnni fma", "avx512f"):
            flags = ["-march=x86-64", *(f"-m{unit}" for unit in units.split())]
            [symbol] = (s for s in symbols(self.compile("layout", source, *flags)) if "layout" in s)
            target = re.search(r"for_\w+Target", symbol)[0]
            self.assertEqual(layouts.setdefault(target, symbol), symbol, units)

    def test_a_library_exports_no_function_of_weft_but_those_of_errors(self):
        # Whatever the flags say, GCC exports variable templates, and the standard library's member
        # templates. Those that depend on the target have it in their names.
        of_weft = re.compile(r"_ZZ?NK?4weft")
        errors = re.compile(r"Error|PartialEnqueue|PartlyEnqueued")
        for library in self.libraries():
            self.assertIn("_ZTIN4weft14CancelledErrorE", symbols("--dynamic", library))
            functions = symbols("--dynamic", library, kinds="TW")
            self.assertIn(f"{library.stem.rpartition('_')[2]}_part", functions)
            self.assertEqual(
                [f for f in functions if of_weft.match(f) and not errors.search(f)], []
            )

    def test_no_variable_of_weft_is_initialised_before_main(self):
        guards = [name for name in symbols(self.wide) if re.match(r"_ZGVN4weft", name)]
        self.assertEqual(guards, [])

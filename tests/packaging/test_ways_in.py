"""Each way of getting weft, from a copy of the checkout to a program that trains.

CXX names the compiler.
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
CONSUMER = ROOT / "tests/packaging/consumer"
COMPILER = os.environ.get("CXX", "c++")
SLOPE = "3.000\n"
# Looking for MPI takes seconds.
NO_MPI = "-DWEFT_WITH_MPI=OFF"
COMPILED = "-DLIBRARY=weft::compiled"
# The search runs, as on a machine without MPI, and finds none.
MPI_NOT_FOUND = ["-DMPI_CXX_COMPILER=/bin/false", "-DMPI_SKIP_GUESSING=ON"]


def attempt(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


def output_of(*command, **options):
    done = attempt(*command, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def without(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in packages]


# The second hides /usr/include from find_path.
NO_HANA = [*without("Boost"), "-DCMAKE_IGNORE_PATH=/usr/include;/usr/local/include;/include"]


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def eigen_folder():
    return Path(output_of("pkg-config", "--cflags-only-I", "eigen3").strip().removeprefix("-I"))


class WaysIn(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="weft ways ")
        cls.addClassCleanup(folder.cleanup)
        cls.shared = Path(folder.name)
        cls.checkout = cls.shared / "checkout"
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in output_of(*listing, cwd=ROOT).split("\0"):
            if (ROOT / name).is_file():
                (cls.checkout / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, cls.checkout / name)

        # As for someone who has none of what the tests need. The sources go, and the prefix moves.
        source = shutil.copytree(cls.checkout, cls.shared / "source")
        tree = source / "build"
        absent = without("Catch2", "benchmark", "Python3", "MPI", "ZLIB")
        output_of("cmake", "-B", tree, *absent, cwd=source)
        output_of("cmake", "--install", tree, "--prefix", cls.shared / "first")
        output_of("cpack", "-B", cls.shared / "archives", cwd=tree)
        shutil.rmtree(source)
        cls.prefix = (cls.shared / "first").rename(cls.shared / "prefix")
        cls.installed = f"-DCMAKE_PREFIX_PATH={cls.prefix}"

    def setUp(self):
        self.folder = self.shared / self._testMethodName
        self.folder.mkdir()
        self.tree = self.folder / "build"

    def configuring(self, *options, source=CONSUMER):
        return [
            "cmake",
            "-S",
            source,
            "-B",
            self.tree,
            "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
            *options,
        ]

    def build_and_run(self, *options, source=CONSUMER):
        output_of(*self.configuring(*options, source=source))
        output_of("cmake", "--build", self.tree)
        return output_of(self.tree / source.name)

    def compile_and_run(self, *flags):
        program = self.folder / "consumer"
        output_of(COMPILER, "-std=c++20", CONSUMER / "main.cpp", *flags, "-o", program)
        return output_of(program)

    def refusal(self, *options):
        done = attempt(*self.configuring(*options))
        self.assertNotEqual(done.returncode, 0)
        shutil.rmtree(self.tree)
        return " ".join(done.stderr.split())

    def compile_commands(self):
        commands = json.loads((self.tree / "compile_commands.json").read_text())
        return [shlex.split(entry["command"]) for entry in commands]

    def archive(self, name, root, *folders):
        """The options that fetch `name` from an archive laid out as its release is."""
        path = self.folder / f"{name}.tar.gz"
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            for within in folders:
                archive.add(Path(root, within), f"release-1.0/{within}")
            archive.add(CONSUMER, "release-1.0/doc")
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        return [f"-DWEFT_{name}_URL={path.as_uri()}", f"-DWEFT_{name}_SHA256={digest}"]

    def test_find_package_after_installing(self):
        example = ROOT / "examples/compiled_once"
        self.assertEqual(self.build_and_run(self.installed, NO_MPI, source=example), "0\n1\n1\n0\n")
        (of_main,) = (words for words in self.compile_commands() if words[-1].endswith("main.cpp"))
        self.assertNotIn("-isystem", of_main)

    def test_an_installation_is_whole(self):
        files = files_in(self.prefix)
        self.assertEqual(files_in(self.prefix / "include"), files_in(self.checkout / "include"))
        for name in (
            "doc/weft/LICENSE",
            "weft/weft_import/command.py",
            "cmake/weft/AddModel.cmake",
        ):
            self.assertIn(f"share/{name}", files)
        self.assertTrue(os.access(self.prefix / "bin/weft-import", os.X_OK))

    def test_find_package_after_unpacking(self):
        for extension in ("zip", "tar.gz"):
            (archive,) = (self.shared / "archives").glob(f"weft-*.{extension}")
            shutil.unpack_archive(archive, self.folder / extension)
            (prefix,) = (self.folder / extension).iterdir()
            self.assertEqual(files_in(prefix), files_in(self.prefix))
        self.assertEqual(self.build_and_run(f"-DCMAKE_PREFIX_PATH={prefix}", NO_MPI), SLOPE)
        # The machine that made the archive had no zlib.
        self.assertIn("-DWEFT_WITH_ZLIB", self.compile_commands()[0])

    @unittest.skipUnless(shutil.which("mpicxx"), "needs MPI")
    def test_a_package_offers_mpi_where_it_is_found(self):
        output_of(*self.configuring(self.installed))
        plain, with_mpi = sorted(self.compile_commands(), key=len)
        self.assertFalse(any("/openmpi" in word or "/mpich" in word for word in plain))
        self.assertTrue(any("/openmpi" in word or "/mpich" in word for word in with_mpi))

    def test_mpi_is_not_offered_after_a_failed_search(self):
        for way in (self.installed, f"-DCHECKOUT={self.checkout}"):
            output_of(*self.configuring(way, *MPI_NOT_FOUND))
            self.assertEqual(len(self.compile_commands()), 1, way)
            shutil.rmtree(self.tree)

    def test_a_package_names_what_is_missing(self):
        message = self.refusal(
            self.installed, "-DCOMPONENTS=mpi", *without("Eigen3"), *NO_HANA, *MPI_NOT_FOUND
        )
        for package in ("libeigen3-dev", "libboost-dev", "libopenmpi-dev"):
            self.assertIn(package, message)

    def test_add_subdirectory_adds_nothing_else(self):
        self.assertEqual(self.build_and_run(f"-DCHECKOUT={self.checkout}", NO_MPI), SLOPE)
        (command,) = self.compile_commands()
        harmless = ("-I", "-isystem", "-std=", "-DWEFT_WITH_ZLIB", "-DBOOST_ALL_NO_LIB", "-o", "-c")
        self.assertEqual([w for w in command if w[0] == "-" and not w.startswith(harmless)], [])
        self.assertIn("Total Tests: 0", output_of("ctest", "--show-only", cwd=self.tree))
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", (self.tree / "CMakeCache.txt").read_text())
        output_of("cmake", "--install", self.tree, "--prefix", self.folder / "prefix")
        self.assertFalse((self.folder / "prefix").exists())

    def test_the_compiled_library_of_a_package(self):
        self.assertEqual(self.build_and_run(self.installed, COMPILED, NO_MPI), SLOPE)
        (main,) = self.tree.glob("CMakeFiles/consumer.dir/main.cpp.o")
        self.assertRegex(output_of("nm", "-C", main), r" U .*weft::detail::open_resources")

    def test_the_compiled_library_of_a_subproject_keeps_its_flags_to_itself(self):
        output_of(*self.configuring(f"-DCHECKOUT={self.checkout}", COMPILED, NO_MPI))
        flags = {Path(words[-1]).name: words for words in self.compile_commands()}
        self.assertIn("kernels.cpp", flags)
        self.assertFalse({"-O2", "-fPIC", "-fvisibility=hidden"} & set(flags["main.cpp"]))

    def test_a_subproject_installs_on_request(self):
        output_of(*self.configuring(f"-DCHECKOUT={self.checkout}", "-DWEFT_INSTALL=ON", NO_MPI))
        output_of("cmake", "--install", self.tree, "--prefix", self.folder / "prefix")
        self.assertEqual(files_in(self.folder / "prefix"), files_in(self.prefix))

    def test_fetch_content_with_fetched_dependencies(self):
        repository = shutil.copytree(self.checkout, self.folder / "weft")
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for step in (["init"], ["add", "."], ["commit", "-m", "All"], ["tag", "release"]):
            output_of(*git, *step)
        options = [
            f"-DREPOSITORY={repository.as_uri()}",
            *self.archive("EIGEN", eigen_folder(), "Eigen", "unsupported/Eigen"),
            *self.archive("BOOST", "/usr/include", "boost/hana"),
        ]
        self.assertEqual(self.build_and_run(*options, *without("Eigen3"), *NO_HANA, NO_MPI), SLOPE)
        fetched = [Path(word) for word in self.compile_commands()[0] if "/dependencies/" in word]
        self.assertEqual(
            {e.name for folder in fetched for e in folder.iterdir()},
            {"Eigen", "unsupported", "boost"},
        )

        # What was fetched is not fetched again.
        for archive in self.folder.glob("*.tar.gz"):
            archive.unlink()
        output_of("cmake", self.tree)

    def test_a_failed_fetch_names_what_is_missing(self):
        no_eigen = [f"-DCHECKOUT={self.checkout}", *without("Eigen3")]
        url, _ = self.archive("EIGEN", eigen_folder(), "Eigen/Core")
        self.assertRegex(self.refusal(*no_eigen, url), "needs Eigen 3.4.*The SHA-256 of")
        self.assertRegex(self.refusal(*no_eigen, f"{url}.gone"), "needs Eigen 3.4.*Downloading")
        no_hana = [
            f"-DCHECKOUT={self.checkout}",
            *NO_HANA,
            f"-DWEFT_BOOST_URL={self.folder.as_uri()}",
        ]
        message = self.refusal(*no_hana, "-DWEFT_FETCH_DEPENDENCIES=OFF")
        self.assertIn("needs Boost.Hana", message)
        self.assertNotIn("Downloading", message)

    def test_pkg_config(self):
        environment = {**os.environ, "PKG_CONFIG_PATH": str(self.prefix / "share/pkgconfig")}
        plain, with_zlib = (
            shlex.split(output_of("pkg-config", "--cflags", "--libs", name, env=environment))
            for name in ("weft", "weft-zlib")
        )
        self.assertEqual(set(with_zlib) - set(plain), {"-DWEFT_WITH_ZLIB", "-lz"})
        self.assertEqual(self.compile_and_run(*with_zlib), SLOPE)

    def test_the_single_header_needs_only_eigen_and_hana(self):
        (self.folder / "weft").mkdir()
        shutil.copy(self.checkout / "single_include/weft/weft.hpp", self.folder / "weft")
        used = self.folder / "used.d"
        flags = [f"-I{self.folder}", f"-I{eigen_folder()}", "-pthread", "-MD", "-MF", used]
        self.assertEqual(self.compile_and_run(*flags), SLOPE)
        self.assertNotRegex(used.read_text(), r"/boost/(?!hana/)|/zlib\.h|/weft/(?!weft\.hpp)")

    def test_a_stale_single_header_is_noticed(self):
        for name in ("include", "tools"):
            shutil.copytree(self.checkout / name, self.folder / name)
        amalgamate = self.folder / "tools/amalgamate"
        output_of(amalgamate)
        output_of(amalgamate, "--check")
        with (self.folder / "include/weft/core/hash.hpp").open("a") as header:
            header.write("// A change.\n")
        self.assertIn("stale", attempt(amalgamate, "--check").stderr)
